package tuning

import "context"

type clampedKey struct{}

// WithClamped returns a context under which every index into an array sized at run time is
// taken to be in range. It is for timing modules that the shader convention has been through.
func WithClamped(ctx context.Context) context.Context {
	return context.WithValue(ctx, clampedKey{}, true)
}

// Clamped reports whether ctx comes from WithClamped.
func Clamped(ctx context.Context) bool { return ctx.Value(clampedKey{}) != nil }

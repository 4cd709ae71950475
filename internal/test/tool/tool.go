// Package tool runs outside programs for tests and benchmarks, above all those
// of Khronos. An error wraps [exec.ErrNotFound] if the program is not installed.
package tool

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Run runs a program in dir and returns what it prints, even if it fails. The
// error then holds its complaints.
func Run(ctx context.Context, dir string, stdin []byte, program string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, bytes.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		return out, fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return out, nil
}

// Compile compiles GLSL for a stage, such as "comp", to SPIR-V with glslang.
func Compile(ctx context.Context, stage, glsl string, flags ...string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "glsl")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	source := "shader." + stage
	if err := os.WriteFile(filepath.Join(dir, source), []byte(glsl), 0o666); err != nil {
		return nil, err
	}
	if out, err := Run(ctx, dir, nil, "glslangValidator", append([]string{"-V", source, "-o", "out.spv"}, flags...)...); err != nil {
		return nil, fmt.Errorf("%w%s", err, out)
	}
	return os.ReadFile(filepath.Join(dir, "out.spv"))
}

// Assemble turns SPIR-V assembly into a module for an environment such as "spv1.3".
func Assemble(ctx context.Context, env, assembly string) ([]byte, error) {
	return Run(ctx, "", []byte(assembly), "spirv-as", "--target-env", env, "-", "-o", "-")
}

// Disassemble returns a module as SPIR-V assembly.
func Disassemble(ctx context.Context, module []byte, flags ...string) (string, error) {
	out, err := Run(ctx, "", module, "spirv-dis", append(flags, "-")...)
	return string(out), err
}

// Optimise runs spirv-opt with the given passes, such as "-O".
func Optimise(ctx context.Context, module []byte, passes ...string) ([]byte, error) {
	return Run(ctx, "", module, "spirv-opt", append(passes, "-", "-o", "-")...)
}

// Validate returns spirv-val's complaint about a module, if it has one.
func Validate(ctx context.Context, module []byte, flags ...string) error {
	_, err := Run(ctx, "", module, "spirv-val", append(flags, "-")...)
	return err
}

// Cross translates a module to Vulkan's GLSL with spirv-cross.
func Cross(ctx context.Context, module []byte) (string, error) {
	out, err := Run(ctx, "", module, "spirv-cross", "-V", "-")
	return string(out), err
}

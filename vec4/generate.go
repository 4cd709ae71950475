package vec4

//go:generate go tool stringer -type MoveKind -output enums.go

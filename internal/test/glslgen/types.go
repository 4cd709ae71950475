package glslgen

import "slices"

// A glslType is a scalar, an indexed type or a struct.
type glslType struct {
	name   string
	parts  []*glslType // lanes, columns, elements or fields
	fields string      // for a struct, one letter for the name of each field
}

func indexed(name string, elem *glslType, n int) *glslType {
	return &glslType{name: name, parts: slices.Repeat([]*glslType{elem}, n)}
}

var (
	tUint  = &glslType{name: "uint"}
	tInt   = &glslType{name: "int"}
	tBool  = &glslType{name: "bool"}
	tFloat = &glslType{name: "float"}
	tUvec4 = indexed("uvec4", tUint, 4)
	tVec3  = indexed("vec3", tFloat, 3)
	tMat3  = indexed("mat3", tVec3, 3)
	tRow   = indexed("uint[3]", tUint, 3)
	tGrid  = indexed("uint[2][3]", tRow, 2)
	tList  = indexed("uint[7]", tUint, 7)
	tItem  = &glslType{name: "Item", parts: []*glslType{tInt, tRow, tVec3, tBool}, fields: "krpb"}
	tItems = indexed("Item[2]", tItem, 2)

	// everyType lists a type more than once to make it likelier.
	everyType = []*glslType{tUint, tUint, tUint, tUint, tInt, tBool, tFloat, tUvec4, tUvec4, tVec3, tMat3, tRow, tGrid, tList, tItem, tItems}
)

// holds reports whether t is want or has a part, at any depth, that is.
func (t *glslType) holds(want *glslType) bool {
	return t == want || slices.ContainsFunc(t.parts, func(p *glslType) bool { return p.holds(want) })
}

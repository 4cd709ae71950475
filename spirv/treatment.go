package spirv

import (
	"fmt"
	"strings"

	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// subject is a kind of operand that can change what code does.
type subject uint8

const (
	executionModels subject = iota
	addressingModels
	memoryModels
	executionModes
	decorationKinds
	executionScopes
	memoryScopes
	memorySemantics
	memoryOperands
	imageOperands
)

// treatment lists, by the grammar's names, what the stages that run code do with the values of a subject.
// They refuse a value that is in no list too. On the way to SPIR-V everything passes through.
type treatment struct {
	noun     string
	kind     string // in the grammar
	name     func(uint32) string
	honoured string
	harmless string // a promise, a hint, or the business of the rest of the pipeline, which is the host's
	refused  string
}

var treatments = [...]treatment{
	executionModels: {
		noun: "execution model", kind: "ExecutionModel", name: spv.ExecutionModelName,
		honoured: `Vertex TessellationEvaluation Geometry Fragment GLCompute TaskEXT
			RayGenerationKHR IntersectionKHR AnyHitKHR ClosestHitKHR MissKHR CallableKHR`,
		// All but OpenCL's Kernel share their outputs among invocations.
		refused: `TessellationControl Kernel TaskNV MeshNV MeshEXT`,
	},
	addressingModels: {
		noun: "addressing model", kind: "AddressingModel", name: spv.AddressingModelName,
		honoured: `Logical`,
		// Each use of a physical pointer is refused by itself.
		harmless: `Physical32 Physical64 PhysicalStorageBuffer64`,
	},
	memoryModels: {
		noun: "memory model", kind: "MemoryModel", name: spv.MemoryModelName,
		honoured: `Simple GLSL450 OpenCL Vulkan`,
	},
	executionModes: {
		noun: "execution mode", kind: "ExecutionMode", name: spv.ExecutionModeName,
		honoured: `LocalSize LocalSizeId ContractionOff DenormPreserve SignedZeroInfNanPreserve RoundingModeRTE
			FloatingPointModeIEEEINTEL SubgroupUniformControlFlowKHR MaximallyReconvergesKHR`,
		harmless: `Invocations SpacingEqual SpacingFractionalEven SpacingFractionalOdd VertexOrderCw VertexOrderCcw PointMode Xfb
			InputPoints InputLines InputLinesAdjacency Triangles InputTrianglesAdjacency Quads Isolines
			OutputVertices OutputPoints OutputLineStrip OutputTriangleStrip OutputLinesEXT OutputPrimitivesEXT OutputTrianglesEXT
			PixelCenterInteger OriginUpperLeft OriginLowerLeft EarlyFragmentTests EarlyAndLateFragmentTestsAMD PostDepthCoverage
			DepthReplacing DepthGreater DepthLess DepthUnchanged StencilRefReplacingEXT
			StencilRefUnchangedFrontAMD StencilRefGreaterFrontAMD StencilRefLessFrontAMD
			StencilRefUnchangedBackAMD StencilRefGreaterBackAMD StencilRefLessBackAMD
			NonCoherentColorAttachmentReadEXT NonCoherentDepthAttachmentReadEXT NonCoherentStencilAttachmentReadEXT
			NonCoherentTileAttachmentReadQCOM QuadDerivativesKHR RequireFullQuadsKHR DerivativeGroupQuadsKHR DerivativeGroupLinearKHR
			PixelInterlockOrderedEXT PixelInterlockUnorderedEXT SampleInterlockOrderedEXT SampleInterlockUnorderedEXT
			ShadingRateInterlockOrderedEXT ShadingRateInterlockUnorderedEXT
			LocalSizeHint LocalSizeHintId VecTypeHint FPFastMathDefault ArithmeticPoisonKHR
			MaxWorkgroupSizeINTEL MaxWorkDimINTEL NoGlobalOffsetINTEL NumSIMDWorkitemsINTEL SchedulerTargetFmaxMhzINTEL
			MaximumRegistersINTEL MaximumRegistersIdINTEL NamedMaximumRegistersINTEL`,
		refused: `DenormFlushToZero RoundingModeRTZ RoundingModeRTPINTEL RoundingModeRTNINTEL FloatingPointModeALTINTEL
			Initializer Finalizer SubgroupSize SubgroupsPerWorkgroup SubgroupsPerWorkgroupId Shader64BitIndexingEXT TileShadingRateQCOM
			CoalescingAMDX IsApiEntryAMDX MaxNodeRecursionAMDX StaticNumWorkgroupsAMDX ShaderIndexAMDX MaxNumWorkgroupsAMDX SharesInputWithAMDX
			SharedLocalMemorySizeINTEL StreamingInterfaceINTEL RegisterMapInterfaceINTEL NamedBarrierCountINTEL`,
	},
	decorationKinds: {
		noun: "decoration", kind: "Decoration", name: spv.DecorationName,
		// The last three are honoured where the IR does the same, and otherwise refused with the one thing that has them.
		honoured: `SpecId Block BufferBlock RowMajor ColMajor ArrayStride MatrixStride Offset BuiltIn Location Component
			Binding DescriptorSet Volatile Coherent Aliased AliasedPointer Invariant NoContraction
			FPRoundingMode SaturatedConversion LinkageAttributes`,
		harmless: `RelaxedPrecision NonUniform Uniform UniformId Restrict RestrictPointer Constant NonWritable NonReadable GLSLShared GLSLPacked
			FPFastMathMode NoSignedWrap NoUnsignedWrap Alignment AlignmentId MaxByteOffset MaxByteOffsetId FuncParamAttr
			NoPerspective Flat Patch Centroid Sample Stream Index XfbBuffer XfbStride InputAttachmentIndex ExplicitInterpAMD
			OverrideCoverageNV PassthroughNV ViewportRelativeNV SecondaryViewportRelativeNV PerPrimitiveEXT PerViewNV PerTaskNV PerVertexKHR
			WeightTextureQCOM BlockMatchTextureQCOM BlockMatchSamplerQCOM HitObjectShaderRecordBufferNV HitObjectShaderRecordBufferEXT
			CounterBuffer UserSemantic UserTypeGOOGLE UTFEncodedKHR AliasScopeINTEL NoAliasINTEL CacheControlLoadINTEL CacheControlStoreINTEL
			RegisterALTERA MemoryALTERA NumbanksALTERA BankwidthALTERA MaxPrivateCopiesALTERA SinglepumpALTERA DoublepumpALTERA
			MaxReplicatesALTERA SimpleDualPortALTERA MergeALTERA BankBitsALTERA ForcePow2DepthALTERA StridesizeALTERA WordsizeALTERA
			TrueDualPortALTERA BurstCoalesceALTERA CacheSizeALTERA DontStaticallyCoalesceALTERA PrefetchALTERA StallEnableALTERA
			FuseLoopsInFunctionALTERA MathOpDSPModeALTERA InitiationIntervalALTERA MaxConcurrencyALTERA PipelineEnableALTERA StallFreeALTERA`,
		refused: `CPacked ArrayStrideIdEXT OffsetIdEXT MemberOffsetNV BankNV SaturatedToLargestFloat8NormalConversionEXT
			BindlessSamplerNV BindlessImageNV BoundSamplerNV BoundImageNV
			NodeSharesPayloadLimitsWithAMDX NodeMaxPayloadsAMDX TrackFinishWritingAMDX PayloadNodeNameAMDX PayloadNodeBaseIndexAMDX
			PayloadNodeSparseArrayAMDX PayloadNodeArraySizeAMDX PayloadDispatchIndirectAMDX
			SIMTCallINTEL ReferencedIndirectlyINTEL ClobberINTEL SideEffectsINTEL VectorComputeVariableINTEL FuncParamIOKindINTEL
			VectorComputeFunctionINTEL StackCallINTEL GlobalVariableOffsetINTEL FunctionRoundingModeINTEL FunctionDenormModeINTEL
			FunctionFloatingPointModeINTEL SingleElementVectorINTEL VectorComputeCallableFunctionINTEL MediaBlockIOINTEL
			FPMaxErrorDecorationINTEL HostAccessINTEL ConditionalINTEL
			BufferLocationALTERA IOPipeStorageALTERA LatencyControlLabelALTERA LatencyControlConstraintALTERA ConduitKernelArgumentALTERA
			RegisterMapKernelArgumentALTERA MMHostInterfaceAddressWidthALTERA MMHostInterfaceDataWidthALTERA MMHostInterfaceLatencyALTERA
			MMHostInterfaceReadWriteModeALTERA MMHostInterfaceMaxBurstALTERA MMHostInterfaceWaitRequestALTERA StableKernelArgumentALTERA
			InitModeALTERA ImplementInRegisterMapALTERA`,
	},
	executionScopes: {
		noun: "execution scope", kind: "Scope", name: spv.ScopeName,
		// Only a dispatch has subgroups. Elsewhere, each instruction of that scope is refused by itself.
		honoured: `Workgroup Subgroup Invocation`,
		refused:  `CrossDevice Device QueueFamily ShaderCallKHR`,
	},
	// Memory is coherent, and the IR's atomics and fences are the strongest.
	memoryScopes: {
		noun: "memory scope", kind: "Scope", name: spv.ScopeName,
		honoured: `CrossDevice Device Workgroup Subgroup Invocation QueueFamily ShaderCallKHR`,
	},
	memorySemantics: {
		noun: "memory semantics", kind: "MemorySemantics", name: spv.MemorySemanticsName,
		honoured: `Relaxed Acquire Release AcquireRelease SequentiallyConsistent MakeAvailable MakeVisible Volatile
			UniformMemory SubgroupMemory WorkgroupMemory CrossWorkgroupMemory AtomicCounterMemory ImageMemory OutputMemory`,
	},
	memoryOperands: {
		noun: "memory operand", kind: "MemoryAccess", name: spv.MemoryAccessName,
		honoured: `None Volatile MakePointerAvailable MakePointerVisible NonPrivatePointer`,
		harmless: `Aligned Nontemporal AliasScopeINTELMask NoAliasINTELMask`,
	},
	// The host is given all of these.
	imageOperands: {
		noun: "image operand", kind: "ImageOperands", name: spv.ImageOperandsName,
		honoured: `None Bias Lod Grad ConstOffset Offset ConstOffsets Offsets Sample MinLod SignExtend ZeroExtend
			MakeTexelAvailable MakeTexelVisible NonPrivateTexel VolatileTexel Nontemporal`,
	},
}

// lists reports whether name is one of the words. The usual ones come early, so a search costs less than making a set.
func lists(words, name string) bool {
	for word := range strings.FieldsSeq(words) {
		if word == name {
			return true
		}
	}
	return false
}

// vet records a refusal for a function, or for ir.WholeModule, unless the value is accepted.
func (r *reader) vet(function int32, s subject, value uint32) {
	name := treatments[s].name(value)
	switch {
	case lists(treatments[s].honoured, name) || lists(treatments[s].harmless, name):
		return
	case name == "":
		name = fmt.Sprint(value)
	case name == "Kernel":
		name = "Kernel, which is OpenCL's"
	}
	r.refuse(function, fmt.Sprintf("cannot run code with the %s %s", treatments[s].noun, name))
}

// vetMask is vet for each bit.
func (r *reader) vetMask(function int32, s subject, mask uint32) {
	for ; mask != 0; mask &= mask - 1 {
		r.vet(function, s, mask&-mask)
	}
}

// refuse keeps the first cause that is found for a function.
func (r *reader) refuse(function int32, cause string) {
	if r.refused[function] {
		return
	}
	r.refused[function] = true
	refusal := ir.Refusal{Func: function, Cause: cause}
	if r.at != 0 {
		refusal.Pos = ir.WordPos(r.at)
	}
	r.IR.Refusals = append(r.IR.Refusals, refusal)
}

// vetConstant is vet, or for memory semantics vetMask, for an id. One that is no constant passes.
func (r *funcReader) vetConstant(s subject, id uint32) {
	switch {
	case r.kind(id) != constantID:
	case s == memorySemantics:
		r.vetMask(r.f.Index, s, uint32(r.constantAt(id).bits))
	default:
		r.vet(r.f.Index, s, uint32(r.constantAt(id).bits))
	}
}

// vetOperands vets an instruction's memory and image operands, and returns the former.
func (r *funcReader) vetOperands(in spv.Inst) (memory uint32) {
	if len(in) == int(in.Op().Info().Least) && in.Op() <= spv.OpCopyMemory {
		return 0
	}
	masks := in.Masks()
	r.vetMask(r.f.Index, memoryOperands, masks[spv.MemoryAccessMask])
	r.vetMask(r.f.Index, imageOperands, masks[spv.ImageOperandsMask])
	return masks[spv.MemoryAccessMask]
}

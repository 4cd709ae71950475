#!/bin/sh
# Makes the modules that the tests read where there is no compiler.
set -eu
cd "$(dirname "$0")"
glslangValidator -V fibonacci.comp -o fibonacci.spv
glslangValidator -V features.frag -o features.spv
glslangValidator -V -gVS features.frag -o features-debug.spv
glslangValidator -V generated.comp -o generated.spv
spirv-opt -O features.spv -o features-optimised.spv
spirv-opt -O generated.spv -o generated-optimised.spv
spirv-as --target-env spv1.3 branches.spvasm -o - | spirv-opt --ssa-rewrite - -o branches.spv

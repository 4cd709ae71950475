// pipeline MODULE ENTRY [MODULE ENTRY] makes a compute pipeline, or one of a vertex and a
// fragment shader, and exits. Standard input lists descriptors as: set binding type count.
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

enum { SETS = 8, BINDINGS = 256, ATTRIBUTES = 16, TARGETS = 4, PUSH_BYTES = 256 };

static void require(int ok, const char *step) {
  if (!ok) {
    fprintf(stderr, "pipeline: cannot %s\n", step);
    exit(1);
  }
}

static VkDevice open_device(void) {
  VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
  VkInstanceCreateInfo about = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  VkInstance instance;
  require(vkCreateInstance(&about, NULL, &instance) == VK_SUCCESS, "load the driver");
  uint32_t count = 1;
  VkPhysicalDevice physical;
  require(vkEnumeratePhysicalDevices(instance, &count, &physical) >= VK_SUCCESS && count > 0, "find a device");
  float priority = 1;
  VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
  VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue};
  VkDevice device;
  require(vkCreateDevice(physical, &info, NULL, &device) == VK_SUCCESS, "open the device");
  return device;
}

static VkPipelineLayout read_layout(VkDevice device) {
  static VkDescriptorSetLayoutBinding bindings[SETS][BINDINGS];
  uint32_t counts[SETS] = {0}, set, type;
  VkDescriptorSetLayoutBinding next = {.stageFlags = VK_SHADER_STAGE_ALL};
  while (scanf("%u %u %u %u", &set, &next.binding, &type, &next.descriptorCount) == 4) {
    require(set < SETS && counts[set] < BINDINGS, "hold so many descriptors");
    next.descriptorType = type;
    bindings[set][counts[set]++] = next;
  }
  VkDescriptorSetLayout sets[SETS];
  for (set = 0; set < SETS; set++) {
    VkDescriptorSetLayoutCreateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = counts[set], .pBindings = bindings[set]};
    require(vkCreateDescriptorSetLayout(device, &info, NULL, &sets[set]) == VK_SUCCESS, "lay out a descriptor set");
  }
  VkPushConstantRange push = {.stageFlags = VK_SHADER_STAGE_ALL, .size = PUSH_BYTES};
  VkPipelineLayoutCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
      .setLayoutCount = SETS, .pSetLayouts = sets, .pushConstantRangeCount = 1, .pPushConstantRanges = &push};
  VkPipelineLayout layout;
  require(vkCreatePipelineLayout(device, &info, NULL, &layout) == VK_SUCCESS, "lay out the pipeline");
  return layout;
}

static VkPipelineShaderStageCreateInfo load_stage(VkDevice device, VkShaderStageFlagBits stage, char **args) {
  FILE *file = fopen(args[0], "rb");
  require(file != NULL && fseek(file, 0, SEEK_END) == 0, "open a module");
  size_t size = ftell(file);
  rewind(file);
  uint32_t *words = malloc(size);
  require(words != NULL && fread(words, 1, size, file) == size, "read a module");
  VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = size, .pCode = words};
  VkPipelineShaderStageCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = stage, .pName = args[1]};
  require(vkCreateShaderModule(device, &code, NULL, &info.module) == VK_SUCCESS, "load a module");
  return info;
}

// Every attribute and every target is four floats, so that none of a shader's inputs and outputs is dropped.
static VkResult make_graphics(VkDevice device, VkPipelineLayout layout, char **args, VkPipeline *pipeline) {
  VkPipelineShaderStageCreateInfo stages[] = {load_stage(device, VK_SHADER_STAGE_VERTEX_BIT, args), load_stage(device, VK_SHADER_STAGE_FRAGMENT_BIT, args + 2)};
  VkVertexInputBindingDescription vertices = {.stride = 16 * ATTRIBUTES};
  VkVertexInputAttributeDescription attributes[ATTRIBUTES];
  for (uint32_t i = 0; i < ATTRIBUTES; i++)
    attributes[i] = (VkVertexInputAttributeDescription){.location = i, .format = VK_FORMAT_R32G32B32A32_SFLOAT, .offset = 16 * i};
  VkFormat formats[TARGETS];
  VkPipelineColorBlendAttachmentState targets[TARGETS];
  for (int i = 0; i < TARGETS; i++) {
    formats[i] = VK_FORMAT_R32G32B32A32_SFLOAT;
    targets[i] = (VkPipelineColorBlendAttachmentState){.colorWriteMask = 0xf};
  }
  VkViewport viewport = {.width = 64, .height = 64, .maxDepth = 1};
  VkRect2D scissor = {.extent = {64, 64}};

  VkPipelineRenderingCreateInfo rendering = {VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, .colorAttachmentCount = TARGETS, .pColorAttachmentFormats = formats};
  VkPipelineVertexInputStateCreateInfo input = {VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
      .vertexBindingDescriptionCount = 1, .pVertexBindingDescriptions = &vertices,
      .vertexAttributeDescriptionCount = ATTRIBUTES, .pVertexAttributeDescriptions = attributes};
  VkPipelineInputAssemblyStateCreateInfo assembly = {VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO, .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
  VkPipelineViewportStateCreateInfo view = {VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1, .pViewports = &viewport, .scissorCount = 1, .pScissors = &scissor};
  VkPipelineRasterizationStateCreateInfo raster = {VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
  VkPipelineMultisampleStateCreateInfo samples = {VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
  VkPipelineColorBlendStateCreateInfo blend = {VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, .attachmentCount = TARGETS, .pAttachments = targets};
  VkGraphicsPipelineCreateInfo info = {VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO, &rendering, .stageCount = 2, .pStages = stages,
      .pVertexInputState = &input, .pInputAssemblyState = &assembly, .pViewportState = &view, .pRasterizationState = &raster,
      .pMultisampleState = &samples, .pColorBlendState = &blend, .layout = layout};
  return vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, NULL, pipeline);
}

static VkResult make_compute(VkDevice device, VkPipelineLayout layout, char **args, VkPipeline *pipeline) {
  VkComputePipelineCreateInfo info = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .stage = load_stage(device, VK_SHADER_STAGE_COMPUTE_BIT, args), .layout = layout};
  return vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, pipeline);
}

int main(int argc, char **argv) {
  require(argc == 3 || argc == 5, "tell the modules from the arguments");
  VkDevice device = open_device();
  VkPipeline pipeline;
  require((argc == 3 ? make_compute : make_graphics)(device, read_layout(device), argv + 1, &pipeline) == VK_SUCCESS, "make the pipeline");
  return 0;
}

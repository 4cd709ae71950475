// Runs compute jobs on the only Vulkan device. vulkan.go describes the
// stream of jobs on standard input; each job's buffers go to standard output.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

enum { BUFFERS = 3, UNIFORM = 2, PUSH_BYTES = 128 };

#define MUST(call) do { VkResult r = (call); if (r) { fprintf(stderr, "%s: %d\n", #call, r); exit(1); } } while (0)
#define INFO(Type, TAG, ...) &(Vk##Type##Info){.sType = VK_STRUCTURE_TYPE_##TAG##_INFO, __VA_ARGS__}

typedef struct { uint32_t size; void *data; } Blob;
typedef struct { VkBuffer buffer; VkDeviceMemory memory; Blob mapped; } Buffer;

static VkDevice device;
static VkQueue queue;
static VkPipelineLayout layout;
static VkDescriptorSet set;
static VkCommandBuffer commands;

static VkDescriptorType kind_of(int binding) {
  return binding == UNIFORM ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}

static void open_device(void) {
  VkInstance instance;
  VkApplicationInfo *app = INFO(Application, APPLICATION, .apiVersion = VK_API_VERSION_1_3);
  MUST(vkCreateInstance(INFO(InstanceCreate, INSTANCE_CREATE, .pApplicationInfo = app), NULL, &instance));
  VkPhysicalDevice physical;
  MUST(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical));

  // Turn on every feature that the device has.
  VkPhysicalDeviceVulkan13Features v13 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceVulkan12Features v12 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &v13};
  VkPhysicalDeviceVulkan11Features v11 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &v12};
  VkPhysicalDeviceFeatures2 features = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v11};
  vkGetPhysicalDeviceFeatures2(physical, &features);
  VkDeviceQueueCreateInfo *queues = INFO(DeviceQueueCreate, DEVICE_QUEUE_CREATE, .queueCount = 1, .pQueuePriorities = &(float){1});
  MUST(vkCreateDevice(physical, INFO(DeviceCreate, DEVICE_CREATE, .pNext = &features, .queueCreateInfoCount = 1,
                                     .pQueueCreateInfos = queues), NULL, &device));
  vkGetDeviceQueue(device, 0, 0, &queue);
}

static void make_layout(void) {
  VkDescriptorSetLayoutBinding bindings[BUFFERS];
  VkDescriptorPoolSize sizes[BUFFERS];
  for (int i = 0; i < BUFFERS; i++) {
    bindings[i] = (VkDescriptorSetLayoutBinding){i, kind_of(i), 1, VK_SHADER_STAGE_COMPUTE_BIT};
    sizes[i] = (VkDescriptorPoolSize){kind_of(i), 1};
  }
  VkDescriptorSetLayout set_layout;
  MUST(vkCreateDescriptorSetLayout(device, INFO(DescriptorSetLayoutCreate, DESCRIPTOR_SET_LAYOUT_CREATE,
                                                .bindingCount = BUFFERS, .pBindings = bindings), NULL, &set_layout));
  VkPushConstantRange push = {VK_SHADER_STAGE_COMPUTE_BIT, 0, PUSH_BYTES};
  MUST(vkCreatePipelineLayout(device, INFO(PipelineLayoutCreate, PIPELINE_LAYOUT_CREATE, .setLayoutCount = 1,
                                           .pSetLayouts = &set_layout, .pushConstantRangeCount = 1,
                                           .pPushConstantRanges = &push), NULL, &layout));
  VkDescriptorPool descriptors;
  MUST(vkCreateDescriptorPool(device, INFO(DescriptorPoolCreate, DESCRIPTOR_POOL_CREATE, .maxSets = 1,
                                           .poolSizeCount = BUFFERS, .pPoolSizes = sizes), NULL, &descriptors));
  MUST(vkAllocateDescriptorSets(device, INFO(DescriptorSetAllocate, DESCRIPTOR_SET_ALLOCATE, .descriptorPool = descriptors,
                                             .descriptorSetCount = 1, .pSetLayouts = &set_layout), &set));
  VkCommandPool pool;
  MUST(vkCreateCommandPool(device, INFO(CommandPoolCreate, COMMAND_POOL_CREATE,
                                        .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT), NULL, &pool));
  MUST(vkAllocateCommandBuffers(device, INFO(CommandBufferAllocate, COMMAND_BUFFER_ALLOCATE, .commandPool = pool,
                                             .commandBufferCount = 1), &commands));
}

// The data ends with a zero byte, so that a name can be used as it is.
static Blob read_blob(void) {
  Blob blob;
  if (fread(&blob.size, 4, 1, stdin) != 1) exit(1);
  blob.data = calloc(blob.size + 1, 1);
  if (!blob.data || fread(blob.data, 1, blob.size, stdin) != blob.size) exit(1);
  return blob;
}

static Buffer read_buffer(int binding) {
  Blob blob = read_blob();
  Buffer b = {.mapped.size = blob.size};
  VkBufferUsageFlags usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                             VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  MUST(vkCreateBuffer(device, INFO(BufferCreate, BUFFER_CREATE, .size = blob.size, .usage = usage), NULL, &b.buffer));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, b.buffer, &needs);
  // Lavapipe has one type of memory, which the host sees coherently.
  VkMemoryAllocateFlagsInfo *flags = INFO(MemoryAllocateFlags, MEMORY_ALLOCATE_FLAGS, .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT);
  MUST(vkAllocateMemory(device, INFO(MemoryAllocate, MEMORY_ALLOCATE, .pNext = flags, .allocationSize = needs.size), NULL, &b.memory));
  MUST(vkBindBufferMemory(device, b.buffer, b.memory, 0));
  MUST(vkMapMemory(device, b.memory, 0, VK_WHOLE_SIZE, 0, &b.mapped.data));
  memcpy(b.mapped.data, blob.data, blob.size);
  free(blob.data);
  VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, .dstSet = set, .dstBinding = binding,
                                .descriptorCount = 1, .descriptorType = kind_of(binding),
                                .pBufferInfo = &(VkDescriptorBufferInfo){b.buffer, 0, VK_WHOLE_SIZE}};
  vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
  return b;
}

// Specialisation constant i gets word i of its blob.
static VkPipeline read_pipeline(void) {
  Blob code = read_blob(), entry = read_blob(), constants = read_blob();
  VkShaderModule module;
  MUST(vkCreateShaderModule(device, INFO(ShaderModuleCreate, SHADER_MODULE_CREATE, .codeSize = code.size,
                                         .pCode = code.data), NULL, &module));
  uint32_t n = constants.size / 4;
  VkSpecializationMapEntry map[n + 1];
  for (uint32_t i = 0; i < n; i++) map[i] = (VkSpecializationMapEntry){i, 4 * i, 4};
  VkSpecializationInfo special = {n, map, constants.size, constants.data};
  VkPipelineShaderStageCreateInfo *stage = INFO(PipelineShaderStageCreate, PIPELINE_SHADER_STAGE_CREATE,
      .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = module, .pName = entry.data, .pSpecializationInfo = &special);
  VkPipeline pipeline;
  MUST(vkCreateComputePipelines(device, NULL, 1, INFO(ComputePipelineCreate, COMPUTE_PIPELINE_CREATE, .stage = *stage,
                                                      .layout = layout), NULL, &pipeline));
  vkDestroyShaderModule(device, module, NULL);
  free(code.data), free(entry.data), free(constants.data);
  return pipeline;
}

static void run_job(uint32_t groups) {
  VkPipeline pipeline = read_pipeline();
  Buffer buffers[BUFFERS];
  for (int i = 0; i < BUFFERS; i++) buffers[i] = read_buffer(i);
  Blob given = read_blob();
  char push[PUSH_BYTES] = {0};
  VkDeviceAddress address = vkGetBufferDeviceAddress(device, INFO(BufferDeviceAddress, BUFFER_DEVICE_ADDRESS, .buffer = buffers[0].buffer));
  memcpy(push, given.data, given.size < PUSH_BYTES ? given.size : PUSH_BYTES);
  memcpy(push + PUSH_BYTES - sizeof address, &address, sizeof address);
  free(given.data);

  MUST(vkBeginCommandBuffer(commands, INFO(CommandBufferBegin, COMMAND_BUFFER_BEGIN)));
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
  vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, PUSH_BYTES, push);
  vkCmdDispatch(commands, groups, 1, 1);
  MUST(vkEndCommandBuffer(commands));
  MUST(vkQueueSubmit(queue, 1, INFO(Submit, SUBMIT, .commandBufferCount = 1, .pCommandBuffers = &commands), NULL));
  MUST(vkQueueWaitIdle(queue));

  for (int i = 0; i < BUFFERS; i++) {
    fwrite(buffers[i].mapped.data, 1, buffers[i].mapped.size, stdout);
    vkDestroyBuffer(device, buffers[i].buffer, NULL);
    vkFreeMemory(device, buffers[i].memory, NULL);
  }
  fflush(stdout);
  vkDestroyPipeline(device, pipeline, NULL);
}

int main(void) {
  open_device();
  make_layout();
  for (uint32_t groups; fread(&groups, 4, 1, stdin) == 1;) run_job(groups);
  return 0;
}

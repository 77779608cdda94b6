// Framewright's C interface. Generated from the Rust sources: do not edit.
//
// - For the Vulkan backend, include <vulkan/vulkan.h> before this header.
// - A call that fails returns a status other than FW_STATUS_OK and leaves its outputs alone. Unless its
//   comment or its status says otherwise, it has changed nothing. fw_error_message() says why it failed.
// - Start each struct that has a `size` from its fw_default_ function, so that it can grow in later releases.
// - A null pointer is an error, except where it is said to be allowed and for a new id that you do not want.
//   Any other pointer must be valid, and an object must not be used once it is destroyed. Objects may be
//   destroyed in any order, and destroying null does nothing.
// - An id that is zero names nothing, and a stale one gives FW_STATUS_STALE.
// - Any thread may use any object. A call that overlaps another on the same object, on another thread or from a
//   callback, either works or gives FW_STATUS_BUSY. It never waits.
// - Strings are UTF-8. Strings and arrays are copied. Callbacks must not throw, longjmp or switch fibers.
// - A function with `capacity` and `count` lists things: it writes the first `capacity` of them, and gives the
//   number of all. Only the first struct of an array needs its size. One with `capacity` and `length` writes a text
//   as snprintf does, and `length` may be null.
// - Later releases may add values to any enum.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// How many indices each chunk but the last has.
#define FW_CHUNK_LEN 4096

// The version of this header: a million times the major, plus a thousand times the minor, plus the patch.
#define FW_VERSION 1000

// How a call ended.
typedef enum FwStatus {
    FW_STATUS_OK = 0,
    // A pointer that is needed is null.
    FW_STATUS_NULL = 1,
    // A value is out of range, or a name is unknown.
    FW_STATUS_INVALID = 2,
    // An id names something that has been removed, or never existed.
    FW_STATUS_STALE = 3,
    // The object is in use, by another thread or by the call whose callback this is.
    FW_STATUS_BUSY = 4,
    // The header is not one that this library serves.
    FW_STATUS_VERSION = 5,
    // Prerequisites would form a cycle.
    FW_STATUS_CYCLE = 6,
    // A run ended early. Some of its tasks may have run.
    FW_STATUS_CANCELLED = 7,
    // A file could not be read or written, or an effect does not compile.
    FW_STATUS_FILE = 8,
    // A packet was lost, repeated or out of order. Call fw_world_resend.
    FW_STATUS_SEQUENCE = 9,
    // The allocator had no device memory.
    FW_STATUS_OUT_OF_MEMORY = 10,
    // The driver or the operating system refused, or the device lacks something.
    FW_STATUS_SYSTEM = 11,
    // A fault in Framewright. The call may have been carried out in part.
    FW_STATUS_PANIC = 12,
    FW_STATUS_MAX_ENUM = 0x7FFFFFFF,
} FwStatus;

// The type of a parameter or a column, and so of the values that a `const void *` points at.
typedef enum FwType {
    // float
    FW_TYPE_FLOAT,
    // FwVec2
    FW_TYPE_VEC2,
    // FwVec3, which also serves as a position
    FW_TYPE_VEC3,
    // FwVec4
    FW_TYPE_VEC4,
    // bool
    FW_TYPE_BOOL,
    // uint32_t
    FW_TYPE_INT,
    // FwPosition
    FW_TYPE_POSITION,
    FW_TYPE_MAX_ENUM = 0x7FFFFFFF,
} FwType;

// Which of a run's ready tasks a thread takes first.
typedef enum FwPriority {
    FW_PRIORITY_NORMAL,
    FW_PRIORITY_HIGH,
    FW_PRIORITY_BACKGROUND,
    FW_PRIORITY_MAX_ENUM = 0x7FFFFFFF,
} FwPriority;

// What is wrong with an effect.
typedef enum FwDiagnosticKind {
    // It does not compile. The other kinds are warnings.
    FW_DIAGNOSTIC_KIND_ERROR,
    // The scene has no asset of a name that it asks for.
    FW_DIAGNOSTIC_KIND_UNKNOWN_ASSET,
    // With the default parameters, an emitter is sure to have more births than it has room for.
    FW_DIAGNOSTIC_KIND_OVER_CAPACITY,
    // A running emitter has dropped births for want of room.
    FW_DIAGNOSTIC_KIND_DROPPED_BIRTHS,
    // An emitter that was to run on the GPU runs on the CPU.
    FW_DIAGNOSTIC_KIND_CPU_FALLBACK,
    FW_DIAGNOSTIC_KIND_MAX_ENUM = 0x7FFFFFFF,
} FwDiagnosticKind;

// What a name in an effect stands for.
typedef enum FwAssetKind {
    FW_ASSET_KIND_TEXTURE,
    FW_ASSET_KIND_MESH,
    FW_ASSET_KIND_MATERIAL,
    FW_ASSET_KIND_COMPONENT,
    FW_ASSET_KIND_MAX_ENUM = 0x7FFFFFFF,
} FwAssetKind;

// Where an emitter is simulated.
typedef enum FwTarget {
    FW_TARGET_CPU,
    FW_TARGET_GPU,
    FW_TARGET_MAX_ENUM = 0x7FFFFFFF,
} FwTarget;

// What can happen to a particle.
typedef enum FwParticleEventKind {
    FW_PARTICLE_EVENT_KIND_BIRTH,
    FW_PARTICLE_EVENT_KIND_COLLISION,
    FW_PARTICLE_EVENT_KIND_DEATH,
    FW_PARTICLE_EVENT_KIND_MAX_ENUM = 0x7FFFFFFF,
} FwParticleEventKind;

// Where a task runs.
typedef enum FwTaskKind {
    // On any thread.
    FW_TASK_KIND_WORKER,
    // On the thread that runs the graph or the scope.
    FW_TASK_KIND_GAME,
    // On that thread, and in a graph in the order of declaration as far as prerequisites allow.
    FW_TASK_KIND_FINALIZE,
    FW_TASK_KIND_MAX_ENUM = 0x7FFFFFFF,
} FwTaskKind;

// How much a message matters.
typedef enum FwLogLevel {
    FW_LOG_LEVEL_ERROR,
    FW_LOG_LEVEL_WARNING,
    FW_LOG_LEVEL_INFO,
    FW_LOG_LEVEL_DEBUG,
    FW_LOG_LEVEL_MAX_ENUM = 0x7FFFFFFF,
} FwLogLevel;

// A stage of the frame. They run in this order, with timers and tickables after POST_PHYSICS.
typedef enum FwTickGroup {
    FW_TICK_GROUP_PRE_PHYSICS,
    FW_TICK_GROUP_START_PHYSICS,
    // Its workers run on until END_PHYSICS ends.
    FW_TICK_GROUP_DURING_PHYSICS,
    FW_TICK_GROUP_END_PHYSICS,
    FW_TICK_GROUP_POST_PHYSICS,
    FW_TICK_GROUP_POST_UPDATE_WORK,
    FW_TICK_GROUP_LAST_DEMOTABLE,
    FW_TICK_GROUP_MAX_ENUM = 0x7FFFFFFF,
} FwTickGroup;

// A step in an instance's life.
typedef enum FwInstanceCommand {
    // Resumes an inactive instance, or starts a complete one afresh.
    FW_INSTANCE_COMMAND_ACTIVATE,
    // Activates it, and turns its emitters' clocks back to zero. Particles live on.
    FW_INSTANCE_COMMAND_RETRIGGER,
    // Removes its particles and starts it afresh.
    FW_INSTANCE_COMMAND_RESTART,
    // Stops it from spawning. It completes when its last particle has died.
    FW_INSTANCE_COMMAND_DEACTIVATE,
    // Deactivates it and removes its particles.
    FW_INSTANCE_COMMAND_CLEAR,
    // Removes its particles and completes it at once.
    FW_INSTANCE_COMMAND_KILL,
    FW_INSTANCE_COMMAND_PAUSE,
    FW_INSTANCE_COMMAND_RESUME,
    // Leaves an attached instance where it is.
    FW_INSTANCE_COMMAND_DETACH,
    // Destroys it.
    FW_INSTANCE_COMMAND_RELEASE,
    FW_INSTANCE_COMMAND_MAX_ENUM = 0x7FFFFFFF,
} FwInstanceCommand;

// Where an instance is in its life.
typedef enum FwInstanceStatus {
    // Started, and waiting for its first step.
    FW_INSTANCE_STATUS_PENDING,
    FW_INSTANCE_STATUS_ACTIVE,
    // It no longer spawns, and its particles live on.
    FW_INSTANCE_STATUS_INACTIVE,
    // Inactive, with no particles.
    FW_INSTANCE_STATUS_CLEARED,
    FW_INSTANCE_STATUS_COMPLETE,
    FW_INSTANCE_STATUS_MAX_ENUM = 0x7FFFFFFF,
} FwInstanceStatus;

// What a material's alpha means.
typedef enum FwAlpha {
    FW_ALPHA_OPAQUE,
    FW_ALPHA_MASKED,
    FW_ALPHA_BLENDED,
    FW_ALPHA_MAX_ENUM = 0x7FFFFFFF,
} FwAlpha;

// How a texture is read between its texels.
typedef enum FwFilter {
    FW_FILTER_LINEAR,
    FW_FILTER_NEAREST,
    FW_FILTER_MAX_ENUM = 0x7FFFFFFF,
} FwFilter;

// How a texture is read beyond its edges.
typedef enum FwWrap {
    FW_WRAP_REPEAT,
    FW_WRAP_MIRROR,
    FW_WRAP_CLAMP,
    FW_WRAP_MAX_ENUM = 0x7FFFFFFF,
} FwWrap;

// How texels are stored. Values are linear unless the name says sRGB. The compressed formats each need a feature.
typedef enum FwTextureFormat {
    FW_TEXTURE_FORMAT_RGBA8_SRGB,
    FW_TEXTURE_FORMAT_RGBA8,
    FW_TEXTURE_FORMAT_R8,
    FW_TEXTURE_FORMAT_RG8,
    FW_TEXTURE_FORMAT_R16_FLOAT,
    FW_TEXTURE_FORMAT_RG16_FLOAT,
    FW_TEXTURE_FORMAT_RGBA16_FLOAT,
    FW_TEXTURE_FORMAT_BC1,
    FW_TEXTURE_FORMAT_BC1_SRGB,
    FW_TEXTURE_FORMAT_BC2,
    FW_TEXTURE_FORMAT_BC2_SRGB,
    FW_TEXTURE_FORMAT_BC3,
    FW_TEXTURE_FORMAT_BC3_SRGB,
    FW_TEXTURE_FORMAT_BC4,
    FW_TEXTURE_FORMAT_BC5,
    FW_TEXTURE_FORMAT_BC6H,
    FW_TEXTURE_FORMAT_BC7,
    FW_TEXTURE_FORMAT_BC7_SRGB,
    FW_TEXTURE_FORMAT_ETC2_RGB,
    FW_TEXTURE_FORMAT_ETC2_RGB_SRGB,
    FW_TEXTURE_FORMAT_ETC2_RGB_A1,
    FW_TEXTURE_FORMAT_ETC2_RGB_A1_SRGB,
    FW_TEXTURE_FORMAT_ETC2_RGBA,
    FW_TEXTURE_FORMAT_ETC2_RGBA_SRGB,
    FW_TEXTURE_FORMAT_EAC_R,
    FW_TEXTURE_FORMAT_EAC_RG,
    FW_TEXTURE_FORMAT_ASTC,
    FW_TEXTURE_FORMAT_ASTC_SRGB,
    FW_TEXTURE_FORMAT_MAX_ENUM = 0x7FFFFFFF,
} FwTextureFormat;

#if defined(VK_VERSION_1_0)
// Which primitives and particles to draw, if you do something of your own in between.
typedef enum FwPhase {
    FW_PHASE_ALL,
    FW_PHASE_OPAQUE,
    FW_PHASE_BLENDED,
    // The first part of the opaque ones, which is drawn before occlusion is tested.
    FW_PHASE_EARLY,
    // The rest of the opaque ones.
    FW_PHASE_LATE,
    FW_PHASE_MAX_ENUM = 0x7FFFFFFF,
} FwPhase;

// Whether a pass writes the depth of primitives.
typedef enum FwDepthWrite {
    // It does, except for blended materials in a pass with colour.
    FW_DEPTH_WRITE_BY_MATERIAL,
    FW_DEPTH_WRITE_ALWAYS,
    FW_DEPTH_WRITE_NEVER,
    FW_DEPTH_WRITE_MAX_ENUM = 0x7FFFFFFF,
} FwDepthWrite;

// Who touches a piece of device memory.
typedef enum FwMemoryUse {
    // The GPU alone. It should be device-local.
    FW_MEMORY_USE_DEVICE,
    // The CPU writes it in order. It must be mapped and host-coherent.
    FW_MEMORY_USE_UPLOAD,
    // The CPU reads it. It must be mapped and host-coherent, and should be cached.
    FW_MEMORY_USE_READBACK,
    FW_MEMORY_USE_MAX_ENUM = 0x7FFFFFFF,
} FwMemoryUse;
#endif

// The part that a world plays in a networked game.
typedef enum FwRole {
    FW_ROLE_STANDALONE,
    FW_ROLE_CLIENT,
    FW_ROLE_DEDICATED_SERVER,
    FW_ROLE_MAX_ENUM = 0x7FFFFFFF,
} FwRole;

// What becomes of emitters whose target is the GPU. The state hash is the same in each case.
typedef enum FwGpuEmitters {
    FW_GPU_EMITTERS_ON_GPU,
    FW_GPU_EMITTERS_ON_CPU,
    // They have no particles, as suits a server.
    FW_GPU_EMITTERS_SKIPPED,
    FW_GPU_EMITTERS_MAX_ENUM = 0x7FFFFFFF,
} FwGpuEmitters;

// What a frame does.
typedef enum FwFrameKind {
    FW_FRAME_KIND_NORMAL,
    // Game time stands still. Only the ticks and tickables that opt in run.
    FW_FRAME_KIND_PAUSED,
    // Game time moves, and only tickables run.
    FW_FRAME_KIND_TIME_ONLY,
    FW_FRAME_KIND_MAX_ENUM = 0x7FFFFFFF,
} FwFrameKind;

// The primitives with some consecutive indices, which one callback may move. It lasts for that callback.
typedef struct FwChunk FwChunk;

#if defined(VK_VERSION_1_0)
// The pipeline of your own culling test. It may be destroyed while frames that use it are in flight.
typedef struct FwCullPass FwCullPass;
#endif

// A task that runs in the background for as long as it likes.
typedef struct FwDetached FwDetached;

// What a detached task can ask, for the length of its callback.
typedef struct FwDetachedContext FwDetachedContext;

// A compiled effect. Any thread can make one while frames run, and any number of worlds can share it.
typedef struct FwEffectData FwEffectData;

#if defined(VK_VERSION_1_0)
// The pipelines of an effect's GPU emitters. Once they are built, and while this lives, that effect starts in its first
// frame.
typedef struct FwEffectPipelines FwEffectPipelines;
#endif

// Something that tasks wait for, such as a fence or a finished read. Any thread may fire it.
typedef struct FwEvent FwEvent;

#if defined(VK_VERSION_1_0)
// Framewright's hold on your device. It counts as in use during any call on its renderers and passes.
typedef struct FwGpu FwGpu;
#endif

// Tasks that are declared once and run any number of times.
typedef struct FwGraph FwGraph;

// A request for one of your threads. It stays valid after its scheduler is destroyed.
typedef struct FwHelper FwHelper;

// A mesh that has been copied and checked. Any thread can make one, and a world then takes it at no cost.
typedef struct FwMeshData FwMeshData;

// All that a renderer needs for one frame. Keep it and write it again: it reuses its memory. With two, a render
// thread can draw one while the game thread writes the other.
typedef struct FwPacket FwPacket;

#if defined(VK_VERSION_1_0)
// The pipelines that draw into one kind of target. It may be destroyed while frames that use it are in flight.
typedef struct FwPass FwPass;

// Builds a renderer's pipelines. Its builds use neither that renderer nor its GPU, so they may overlap any call on those.
typedef struct FwPipelineBuilder FwPipelineBuilder;

// The GPU's copy of one world. It may be destroyed while frames that use it are in flight.
typedef struct FwRenderer FwRenderer;

// Which meshes and textures a renderer has uploaded, as of the last packet that it prepared. Calls on it may overlap
// any call on that renderer.
typedef struct FwResidency FwResidency;
#endif

// The threads that run tasks. Any number of threads and tasks may use it at once.
typedef struct FwScheduler FwScheduler;

// A texture that has been copied and checked. Any thread can make one, and a world then takes it at no cost.
typedef struct FwTextureData FwTextureData;

// A thread of yours that tasks can be bound to, such as a render or an audio thread. It works with any scheduler.
typedef struct FwThread FwThread;

// Ticks, a scene, effects and FX. Callbacks on the game thread may use it, but not to run a frame, write a packet, take
// its hash or destroy it.
typedef struct FwWorld FwWorld;

// One column of the rows that go into a data channel.
typedef struct FwColumn {
    const char *name;
    FwType value_type;
    // One for each row.
    const void *values;
} FwColumn;

// A callback that takes only your pointer.
typedef void (*FwCallback)(void *user);

// A detached task.
typedef struct FwDetachedDesc {
    uint32_t size;
    // Orders detached tasks among themselves. Whatever it is, workers do a run's high and normal tasks first.
    FwPriority priority;
    // What errors and traces call it, or null.
    const char *name;
    // The events that must fire before it starts. If one can no longer fire, the task is skipped.
    FwEvent *const *after;
    size_t after_count;
    // If set, the only thread that runs it.
    FwThread *thread;
    void (*run)(const FwDetachedContext *context, void *user);
    void *user;
    // If set, it is called once when `user` is no longer needed, also if the task is refused or skipped.
    FwCallback release;
} FwDetachedDesc;

// An error or a warning. It and its strings last for the callback. Later releases may add fields at its end.
typedef struct FwDiagnostic {
    FwDiagnosticKind kind;
    // For a warning, the emitter's place in its effect.
    uint32_t emitter;
    // Counted from 1.
    uint32_t line;
    // In characters, counted from 1.
    uint32_t column;
    const char *message;
    // What to try.
    const char *hint;
} FwDiagnostic;

typedef void (*FwDiagnosticCallback)(const FwDiagnostic *diagnostic, void *user);

// Names a compiled effect.
typedef struct FwEffectId {
    uint32_t index;
    uint32_t generation;
} FwEffectId;

// UTF-8 that belongs to the object that it was read from. It does not end in a zero, so print it with "%.*s".
typedef struct FwText {
    // Null if there is no text.
    const char *chars;
    size_t length;
} FwText;

// An asset that an emitter asks for by name.
typedef struct FwAssetUse {
    uint32_t size;
    FwAssetKind kind;
    // The emitter's place in its effect.
    uint32_t emitter;
    // Where the emitter first has the name.
    uint32_t line;
    uint32_t column;
    FwText name;
} FwAssetUse;

// One emitter, over all the instances of its effect.
typedef struct FwEmitterStats {
    uint32_t size;
    // Where it runs.
    FwTarget target;
    // It lasts until the effect is reloaded or removed.
    FwText name;
    // The most particles that one instance can have.
    uint32_t capacity;
    uint64_t particles;
    // The births that it has refused for want of capacity, since each instance last started.
    uint64_t dropped;
    // What simulating it took on the CPU in the last frame, if emitters are timed.
    double cpu_seconds;
} FwEmitterStats;

// A linear colour with alpha, or a quaternion.
typedef struct FwVec4 {
    float x;
    float y;
    float z;
    float w;
} FwVec4;

// A point in the world, which is right-handed with Y up.
typedef struct FwPosition {
    double x;
    double y;
    double z;
} FwPosition;

// A value of any FwType. The fields that are not for its type are zero.
typedef struct FwValue {
    FwType value_type;
    // An integer, or 1 for true.
    uint32_t integer;
    // A float or a vector, from `x` on.
    FwVec4 floats;
    FwPosition position;
} FwValue;

// One of an effect's parameters.
typedef struct FwEffectParameter {
    uint32_t size;
    FwText name;
    FwValue default_value;
} FwEffectParameter;

// One of an effect's emitters.
typedef struct FwEffectEmitter {
    uint32_t size;
    FwTarget target;
    FwText name;
} FwEffectEmitter;

typedef struct FwVec3 {
    float x;
    float y;
    float z;
} FwVec3;

// Where a segment first meets your world.
typedef struct FwHit {
    // How far along the segment, from 0 to 1.
    float fraction;
    FwVec3 normal;
} FwHit;

// Names an instance of an effect.
typedef struct FwInstanceId {
    uint32_t index;
    uint32_t generation;
} FwInstanceId;

// Something that happened to a particle of an emitter that reports it.
typedef struct FwParticleEvent {
    uint32_t size;
    FwInstanceId instance;
    // The emitter's place in its effect.
    uint32_t emitter;
    FwParticleEventKind kind;
    // The particle's id.
    uint32_t particle;
    // For a collision, the velocity after the bounce.
    FwVec3 velocity;
    // For a collision, the point of contact.
    FwPosition position;
    // The unit normal of the surface that it collided with, or zero for any other event.
    FwVec3 normal;
    // Always zero.
    uint32_t reserved;
    // The instance's user data.
    uint64_t user_data;
} FwParticleEvent;

// How the FX of one subtype are played.
typedef struct FwFxSubtypeDesc {
    uint32_t size;
    // It declares an array of `Fx`, a channel of `Bursts`, or both.
    FwEffectId effect;
    // The most attached FX in a batch, and the most bursts that it plays in a frame: 8,192 by default.
    uint32_t max_slots;
    // Seconds for which a released slot stays occupied, so that its particles can fade: 1 by default.
    float cooldown;
    // Seconds for which an idle batch is kept: 4 by default.
    float linger;
} FwFxSubtypeDesc;

// All that can change about an FX. With a parent it is predicted between fixed steps; without one it glides.
typedef struct FwFxState {
    uint32_t size;
    // 1 by default.
    float scale;
    // The variant of its effect, which that reads as `element.style`.
    uint16_t style;
    // It spawns nothing, and keeps its slot.
    bool hidden;
    bool has_parent;
    // Relative to the parent, or with none in the world.
    FwPosition position;
    FwVec4 rotation;
    // What carries it, at the end of the fixed step, in the world's axes.
    FwPosition parent_position;
    FwVec4 parent_rotation;
    FwVec3 parent_velocity;
    FwVec3 parent_angular_velocity;
} FwFxState;

// Names an FX.
typedef struct FwFxId {
    uint32_t index;
    uint32_t generation;
} FwFxId;

// Where an attached FX is played. It is all zero until the full pass after its activation.
typedef struct FwFxBinding {
    uint32_t size;
    FwInstanceId instance;
    uint32_t slot;
    // Its render identity, which no other holder of a slot ever has.
    uint32_t epoch;
    uint32_t counter;
} FwFxBinding;

// The populations, and what the processor's last run did.
typedef struct FwFxStats {
    uint32_t size;
    size_t active;
    // The slots that attached FX hold, and those that are released but not yet free.
    size_t held_slots;
    size_t cooling_slots;
    size_t batches;
    // The bursts that it delivered, and the FX that it could not play.
    size_t bursts;
    size_t unplayed;
} FwFxStats;

// Names a task of one graph or scope.
typedef struct FwTaskId {
    uint32_t index;
    uint32_t generation;
} FwTaskId;

// A task of a graph or a scope.
typedef struct FwTaskDesc {
    uint32_t size;
    // What errors and traces call it, or null.
    const char *name;
    FwTaskKind kind;
    FwPriority priority;
    // The tasks that must be complete before it starts.
    const FwTaskId *after;
    size_t after_count;
    FwCallback run;
    void *user;
    // If set, it is called once when `user` is no longer needed, also if the task is refused.
    FwCallback release;
    // If set, the only thread that runs it. `kind` is then left as it is by default.
    FwThread *thread;
    // In a graph: the addresses of the data that it reads, and of the data that it writes. They are only compared. Of
    // two tasks that name one address, and do not both read it, the one that was added first runs first.
    const void *const *reads;
    size_t read_count;
    const void *const *writes;
    size_t write_count;
    // In a graph: it may call the fw_scope_ functions, and is not complete until all that it spawns is. A scope's tasks
    // always may.
    bool spawns;
    // Leave it zero.
    uint8_t reserved[7];
} FwTaskDesc;

// Gives memory with an alignment that is a power of two. Returning null ends the process.
typedef void *(*FwAllocateFn)(size_t size, size_t alignment, void *user);

// Takes back memory, with the size and alignment that it was asked for with.
typedef void (*FwFreeFn)(void *memory, size_t size, size_t alignment, void *user);

// Takes a message, on any thread.
typedef void (*FwLogFn)(FwLogLevel level, const char *message, void *user);

// What you have set for an instance that is not simulated.
typedef struct FwInstanceSettings {
    uint32_t size;
    bool visible;
    uint32_t layers;
    FwVec4 tint;
    uint64_t user_data;
} FwInstanceSettings;

// From an object's own space to the world.
typedef struct FwTransform {
    FwPosition translation;
    // The object's X, Y and Z axes, with any scale, mirror or shear.
    FwVec3 axes[3];
} FwTransform;

// An instance. By default it starts at once, at the origin, and stays until you release it.
typedef struct FwInstanceDesc {
    uint32_t size;
    // The group that it is simulated in: POST_UPDATE_WORK by default.
    FwTickGroup group;
    // Instances with the same seed draw the same random numbers. With 0 it gets one of its own.
    uint32_t seed;
    // Whether it waits to be activated.
    bool inactive;
    // Whether it is released when it finishes.
    bool auto_release;
    FwTransform transform;
    // It comes back with the instance's events and completions.
    uint64_t user_data;
} FwInstanceDesc;

// Names a primitive. Shaders find it by its index.
typedef struct FwPrimitiveId {
    uint32_t index;
    uint32_t generation;
} FwPrimitiveId;

// Names a tick.
typedef struct FwTickId {
    uint32_t index;
    uint32_t generation;
} FwTickId;

// An instance after its last step. Particles and bounds are those on the CPU.
typedef struct FwInstanceInfo {
    uint32_t size;
    FwInstanceStatus status;
    float age;
    bool has_bounds;
    FwPosition bounds_min;
    FwPosition bounds_max;
    size_t particles;
} FwInstanceInfo;

// Names a texture.
typedef struct FwTextureId {
    uint32_t index;
    uint32_t generation;
} FwTextureId;

// How a surface looks. By default it is white, opaque, lit and one-sided.
typedef struct FwMaterialDesc {
    uint32_t size;
    FwVec4 base_color;
    // Zero for none.
    FwTextureId texture;
    FwVec3 emissive;
    FwAlpha alpha;
    bool double_sided;
    bool unlit;
    // A masked surface has holes where alpha is below this: 0.5 by default.
    float alpha_cutoff;
    // More textures and some numbers, which only your shaders read.
    FwTextureId textures[7];
    float constants[16];
} FwMaterialDesc;

// Names a material.
typedef struct FwMaterialId {
    uint32_t index;
    uint32_t generation;
} FwMaterialId;

// One copy of a primitive's mesh, in that primitive's space.
typedef struct FwMeshInstance {
    FwVec3 position;
    // A quaternion.
    FwVec4 rotation;
    // With zero on all three axes, it is not drawn.
    FwVec3 scale;
    // For your shaders.
    uint32_t custom;
} FwMeshInstance;

typedef struct FwVec2 {
    float x;
    float y;
} FwVec2;

// Indexed triangles, whose fronts wind counter-clockwise.
typedef struct FwMeshDesc {
    uint32_t size;
    size_t vertex_count;
    const FwVec3 *positions;
    // Null to shade it flat.
    const FwVec3 *normals;
    // Null for none.
    const FwVec2 *uvs;
    // Null for white.
    const FwVec4 *colors;
    size_t index_count;
    const uint32_t *indices;
    // For your shaders, or null. A tangent has the sign of its bitangent last.
    const FwVec4 *tangents;
    const FwVec2 *second_uvs;
    // Four for each vertex. It needs `weights`.
    const uint16_t *joints;
    const FwVec4 *weights;
    // If set, the centre and the half extent of a box that replaces the measured one.
    const FwVec3 *bounds;
} FwMeshDesc;

// Names a mesh.
typedef struct FwMeshId {
    uint32_t index;
    uint32_t generation;
} FwMeshId;

// A coarser level of detail.
typedef struct FwLod {
    uint32_t size;
    // It is drawn when the mesh takes up less than this share of a view's height.
    float screen_size;
    const FwMeshDesc *mesh;
} FwLod;

// All of a primitive but its transform. One with no mesh is for geometry that you draw yourself.
typedef struct FwPrimitiveDesc {
    uint32_t size;
    FwMeshId mesh;
    FwMaterialId material;
    // A view sees it if they share a bit: 1 by default.
    uint32_t layers;
    // It is not drawn when it is further away than this: infinity by default.
    float draw_distance;
    bool hidden;
    // Whether its bounds, in its own space, are the two below and not the mesh's.
    bool has_bounds;
    FwVec3 bounds_center;
    FwVec3 bounds_half_extent;
    // The rest is for your shaders.
    uint8_t flags;
    uint16_t lightmap_index;
    FwVec2 lightmap_scale;
    FwVec2 lightmap_bias;
    float custom[8];
} FwPrimitiveDesc;

// Names a view.
typedef struct FwViewId {
    uint32_t index;
    uint32_t generation;
} FwViewId;

// One level of a texture: its rows of blocks from the top down, with no padding.
typedef struct FwTextureLevel {
    const void *bytes;
    size_t byte_count;
} FwTextureLevel;

// A picture. Give either `rgba`, which has sRGB colour and gets its mipmaps from the renderer, or `levels`.
typedef struct FwTextureDesc {
    uint32_t size;
    uint32_t width;
    uint32_t height;
    FwFilter filter;
    // Across, and down.
    FwWrap wrap[2];
    // Four bytes to a texel, in rows from the top down with no padding.
    const uint8_t *rgba;
    // From the largest on, each half as wide and high as the one before. The chain may end early.
    const FwTextureLevel *levels;
    size_t level_count;
    // Of the levels.
    FwTextureFormat format;
    // The width and height of an ASTC block.
    uint8_t block[2];
    // Completes the chain of levels by averaging. The format must have a byte to a channel.
    bool add_mipmaps;
    // Leave it zero.
    uint8_t reserved;
} FwTextureDesc;

// A camera. Unrotated, it looks along -Z with +Y up.
typedef struct FwViewDesc {
    uint32_t size;
    // It sees the primitives that are in any of these layers: all by default.
    uint32_t layers;
    FwPosition position;
    // A quaternion, such as fw_look_rotation gives.
    FwVec4 rotation;
    // In radians: 1 by default.
    float fov_y;
    // Width over height: 1 by default.
    float aspect;
    // 0.1 by default.
    float near_plane;
    // Infinity by default, as is the next.
    float far_plane;
    float draw_distance;
    // If not null, it replaces the perspective above: 16 numbers in columns, to a clip space with +Y up and depth
    // from 0 (near) to 1. The renderer turns that into its own.
    const double *projection;
    // It leaves out what lies behind opaque surfaces. You then draw it in two phases: see fw_renderer_cull_occluded.
    bool occlusion;
    // Multiplies sizes on screen when levels of detail are chosen: 1 by default.
    float lod_scale;
    // If set, it chooses levels of detail and applies primitives' draw distances as that view does. A shadow view
    // names the camera here.
    FwViewId lod_view;
} FwViewDesc;

// A point light. By default it is white, reaches 10 and shines in all layers.
typedef struct FwLightDesc {
    uint32_t size;
    uint32_t layers;
    FwPosition position;
    // Its colour on a surface that faces it from a distance of 1.
    FwVec3 color;
    float range;
} FwLightDesc;

// Names a point light.
typedef struct FwLightId {
    uint32_t index;
    uint32_t generation;
} FwLightId;

// How a scheduler gets its threads.
typedef struct FwSchedulerDesc {
    uint32_t size;
    // How many threads help the calling one. The default, -1, means one for each other core.
    int32_t workers;
    // What built-in workers are called, or null.
    const char *thread_name;
    // The stack of each built-in worker in bytes, or 0 for the default.
    size_t stack_size;
    // If set, each built-in worker calls it first. This is the place to set affinity.
    void (*on_thread_start)(uint32_t index, void *user);
    // If set, no threads are started. Any thread calls this when there is work to share, and you have another
    // one call fw_helper_run, soon or late. It must neither block nor call Framewright.
    void (*request_thread)(FwHelper *helper, void *user);
    void *user;
    // For debugging: unless it is 0, all runs on the calling thread, in a random order with this seed.
    uint64_t serial_seed;
    // How many runs, loops and waits may nest on one thread's stack, or 0 for the default of 64. Beyond that a run or a
    // wait is refused, and a loop is no longer shared.
    uint32_t max_wait_depth;
    // Leave it zero.
    uint32_t reserved;
} FwSchedulerDesc;

// Names a level.
typedef struct FwLevelId {
    uint32_t index;
    uint32_t generation;
} FwLevelId;

// A callback on the game thread, which may use the world. `dt` is the seconds that the call covers.
typedef void (*FwTickFn)(FwWorld *world, float dt, void *user);

// A tick. By default it runs in every normal frame, in PRE_PHYSICS.
typedef struct FwTickDesc {
    uint32_t size;
    // What errors and traces call it, or null.
    const char *name;
    // The group to run in, unless a prerequisite demotes it to a later one.
    FwTickGroup group;
    // The group until whose end `run` may go on, if that is later.
    FwTickGroup end_group;
    // Its prerequisites.
    const FwTickId *after;
    size_t after_count;
    // Seconds between runs, or 0 for every frame.
    double interval;
    // Seconds before the first run, for a tick with an interval.
    double first_delay;
    // Its level, or zero for the main one.
    FwLevelId level;
    // `1 << role` for each FwRole that it runs in, or 0 for all.
    uint32_t roles;
    // Whether it runs once in each fixed step, in `sub_frame`, and not once a frame.
    bool fixed_step;
    uint8_t sub_frame;
    bool high_priority;
    bool when_paused;
    bool disabled;
    // Called on the game thread at the tick's turn. It may be null if `run` is set.
    FwTickFn tick;
    // If set, it follows `tick` on any thread, while other ticks run. It cannot use the world.
    void (*run)(float dt, void *user);
    // If set, it follows `run` on the game thread, before the tick's dependents and the end of its end group.
    FwTickFn finalize;
    void *user;
    // If set, it is called once when `user` is no longer needed, also if the tick is refused.
    FwCallback release;
} FwTickDesc;

// A timer. By default it fires once, the next time that timers run.
typedef struct FwTimerDesc {
    uint32_t size;
    // The most calls in one frame when several periods have passed: 16 by default.
    uint32_t max_catch_up;
    // Seconds of game time to the first call. The default, -1, means one period.
    double delay;
    // Seconds between calls, or 0 to fire once.
    double period;
    FwTickFn fire;
    void *user;
    // If set, it is called once when `user` is no longer needed, also if the timer is refused.
    FwCallback release;
} FwTimerDesc;

// Names a timer.
typedef struct FwTimerId {
    uint32_t index;
    uint32_t generation;
} FwTimerId;

// Something with no group and no prerequisites, which runs after the timers.
typedef struct FwTickableDesc {
    uint32_t size;
    // `1 << role` for each FwRole that it runs in, or 0 for all.
    uint32_t roles;
    // What errors call it, or null.
    const char *name;
    bool when_paused;
    // Whether it runs once in each fixed step, after all ticks of `sub_frame`, and not once a frame.
    bool fixed_step;
    uint8_t sub_frame;
    FwTickFn tick;
    void *user;
    // If set, it is called once when `user` is no longer needed, also if the tickable is refused.
    FwCallback release;
} FwTickableDesc;

// Names a tickable.
typedef struct FwTickableId {
    uint32_t index;
    uint32_t generation;
} FwTickableId;

#if defined(VK_VERSION_1_0)
// The attachments of your pass.
typedef struct FwPassDesc {
    uint32_t size;
    // Zero means one.
    VkSampleCountFlagBits samples;
    // None for a depth-only pass. The built-in shaders write to the first.
    const VkFormat *color_formats;
    size_t color_count;
    VkFormat depth_format;
    // Only for dynamic rendering.
    VkFormat stencil_format;
    // Null for dynamic rendering, which you enable.
    VkRenderPass render_pass;
    uint32_t subpass;
    // Shaders encode sRGB themselves, for a UNORM target that is shown as it is.
    bool encode_srgb;
    // The pass draws primitives alone.
    bool no_particles;
    // If set, primitives are drawn with your SPIR-V, whose entry points are `main`. Sizes are in words.
    const uint32_t *vertex_shader;
    size_t vertex_words;
    const uint32_t *fragment_shader;
    size_t fragment_words;
    // Those shaders' own descriptor sets, numbered from 2. Give the sets in each FwDrawDesc.
    const VkDescriptorSetLayout *set_layouts;
    size_t set_layout_count;
    // Those shaders were compiled with FRAMEWRIGHT_INDEXED_MATERIALS, which the GPU's FwDrawFeatures must have.
    VkBool32 indexed_materials;
    // They call fw_material_texture.
    VkBool32 material_textures;
    // If set, how all primitives are blended, with one state for each colour attachment. By default blended materials
    // go over what is there, except in integer attachments.
    const VkPipelineColorBlendAttachmentState *blend;
    // The materials that it has pipelines for. With no colour, FW_PHASE_ALL leaves out the blended ones.
    FwPhase phase;
    FwDepthWrite depth_write;
    // The constant and the slope factor. Positive ones push primitives away from the camera, with reversed depth too.
    float depth_bias[2];
} FwPassDesc;

// What to draw, and where.
typedef struct FwDrawDesc {
    uint32_t size;
    FwViewId view;
    // The part of the target to fill, which is also the scissor.
    VkRect2D area;
    FwPhase phase;
    // The layout of `scene_depth`.
    VkImageLayout scene_depth_layout;
    // If set, particles with soft edges fade against it. It has one sample, and fragment shaders can read it.
    VkImageView scene_depth;
    // Null for one that fills the area with an upright picture.
    const VkViewport *viewport;
    // Your shaders' own descriptor sets, from number 2 on. If they have some and you bind them yourself, with
    // fw_pass_pipeline_layout, all blended particles are drawn after all blended primitives.
    const VkDescriptorSet *sets;
    size_t set_count;
} FwDrawDesc;

// Your depth buffer, as a view's early phase has left it.
typedef struct FwDepthBuffer {
    uint32_t size;
    VkFormat format;
    // Zero means one.
    VkSampleCountFlagBits samples;
    // The layout that it is in, which shaders can read.
    VkImageLayout layout;
    // A view of its depth aspect alone.
    VkImageView view;
} FwDepthBuffer;

// A test to run for one view, in one frame.
typedef struct FwCullTest {
    uint32_t size;
    FwViewId view;
    FwCullPass *pass;
    // The shader's own descriptor sets. Compute shaders can read what they hold.
    const VkDescriptorSet *sets;
    size_t set_count;
    // Its push constants: whole words, and at most 128 bytes.
    const void *constants;
    size_t constant_bytes;
} FwCullTest;

// The bytes that a frame uploaded.
typedef struct FwRenderStats {
    uint32_t size;
    // Primitives, instances, meshes and textures.
    uint64_t scene_bytes;
    // The views' constants, lights and orders of blending.
    uint64_t view_bytes;
    uint64_t particle_bytes;
    // The part of `scene_bytes` that is meshes and textures, and so counts against the budget.
    uint64_t asset_bytes;
} FwRenderStats;

// What your allocator is asked for.
typedef struct FwMemoryRequest {
    // What it is for.
    const char *name;
    VkMemoryRequirements requirements;
    // True for a buffer, and false for an image with optimal tiling.
    bool linear;
    FwMemoryUse usage;
} FwMemoryRequest;

// A piece of device memory.
typedef struct FwMemory {
    VkDeviceMemory block;
    VkDeviceSize offset;
    // Its first byte, or null if it is not mapped.
    void *mapped;
    // Anything by which you will know it again, such as a VmaAllocation.
    uint64_t key;
} FwMemory;

// Your device. It needs Vulkan 1.1 and a queue with graphics and compute, and no feature or extension.
typedef struct FwGpuDesc {
    uint32_t size;
    // Names objects and labels passes. The instance must have VK_EXT_debug_utils.
    bool debug_names;
    // Times every pass, for traces.
    bool timestamps;
    // Every Vulkan function is loaded through this.
    PFN_vkGetInstanceProcAddr get_instance_proc_addr;
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkDevice device;
    // What you enabled, or null. It makes use of samplerAnisotropy, independentBlend, shaderInt64, texture
    // compression, and multiDrawIndirect with drawIndirectFirstInstance.
    const VkPhysicalDeviceFeatures *features;
    // The cache for all pipelines, or null.
    VkPipelineCache pipeline_cache;
    // If set, it fills large uploads in parallel and builds effects' pipelines in the background.
    FwScheduler *scheduler;
    // If this and `free` are set, device memory comes from them. They are called one at a time.
    VkResult (*allocate)(const FwMemoryRequest *request, FwMemory *memory, void *user);
    void (*free)(const FwMemory *memory, void *user);
    void *user;
    // You enabled drawIndirectCount, or VK_KHR_draw_indirect_count.
    VkBool32 draw_indirect_count;
    // You enabled shaderSampledImageArrayDynamicIndexing, shaderSampledImageArrayNonUniformIndexing,
    // descriptorBindingPartiallyBound, descriptorBindingSampledImageUpdateAfterBind and
    // descriptorBindingUpdateUnusedWhilePending.
    VkBool32 descriptor_indexing;
    // The stages in which your own commands read Framewright's buffers, beside compute and vertex shaders. Uploads wait
    // for those of earlier frames. Zero means all.
    VkPipelineStageFlags reader_stages;
    // Leave it zero.
    uint32_t reserved;
} FwGpuDesc;

// Which ways of drawing a GPU uses, given what you enabled. The last two need the first.
typedef struct FwDrawFeatures {
    uint32_t size;
    // One call draws all the meshes of a material.
    VkBool32 multi_draw;
    // A call skips the meshes of which nothing is visible.
    VkBool32 draw_count;
    // One call draws many materials.
    VkBool32 indexed_materials;
} FwDrawFeatures;

// Draw commands that one call can draw. They last for the frame that prepared them.
typedef struct FwIndirectDraws {
    uint32_t size;
    // How many there are at most. It is 1 without multi-draw.
    uint32_t count;
    // Their 32-bit indices, and their vertices as fw_default_vertex_layout says. Bind it as both, at offset 0.
    VkBuffer geometry;
    // VkDrawIndexedIndirectCommands, end to end from `offset` on.
    VkBuffer commands;
    VkDeviceSize offset;
    // If set, it has their number at `count_offset`, and you call vkCmdDrawIndexedIndirectCount.
    VkBuffer count_buffer;
    VkDeviceSize count_offset;
    bool is_masked;
    bool is_blended;
    bool double_sided;
    // Their fronts wind clockwise.
    bool is_mirrored;
    // What your vertex shader gives to fw_drawn_id.
    uint32_t list;
    // The index of their material, or of the first if they may have several.
    uint32_t material;
    // It is zero.
    uint32_t reserved;
    // Where in `geometry` their vertices' extras are, or zero if they have none.
    VkDeviceSize extras_offset;
} FwIndirectDraws;

// Where one level of a mesh is, if you write your own draw commands.
typedef struct FwMeshRange {
    uint32_t size;
    uint32_t index_count;
    uint32_t first_index;
    int32_t vertex_offset;
    // As in FwIndirectDraws. It can also be bound for storage.
    VkBuffer geometry;
    VkDeviceSize extras_offset;
} FwMeshRange;

// Your conventions. By default depth runs from 0 (near) to 1, and Y points down.
typedef struct FwRendererDesc {
    uint32_t size;
    bool reversed_depth;
    // Clip space has +Y at the top, under a viewport of negative height.
    bool y_up;
    // A frame waits for the pipelines of new GPU emitters, as an offline render should.
    bool wait_for_pipelines;
    // How many of the nearest point lights shade a view: 32 by default, and at most 256.
    uint32_t max_lights;
    // A GPU emitter with room for at most this many particles takes one dispatch: 4,096 by default.
    uint32_t small_emitter_particles;
} FwRendererDesc;
#endif

// A world's settings.
typedef struct FwWorldDesc {
    uint32_t size;
    FwRole role;
    FwGpuEmitters gpu_emitters;
    // How many sub-frames a fixed step is spread over: 1 by default.
    uint8_t sub_frames;
    // Fixed steps in a second. With 0, the default, each frame is one step.
    double fixed_hertz;
    // The cap on a frame's step: 0.25 seconds by default.
    double max_step;
} FwWorldDesc;

// What a frame did, and which of its limits it met.
typedef struct FwFrameReport {
    uint32_t size;
    // The step in seconds, after the cap and the dilation.
    float dt;
    size_t ticks;
    size_t timer_calls;
    uint32_t sub_frames;
    bool step_was_capped;
    // Sub-frames' worth of time beyond the limit for catching up.
    uint64_t sub_frames_dropped;
    // Newly added ticks that wait for the next frame, because ticks kept adding ticks.
    size_t ticks_postponed;
} FwFrameReport;

// A world's clock and populations.
typedef struct FwWorldInfo {
    uint32_t size;
    // How far time has gone through the fixed step, from 0 up to 1.
    float interpolation;
    // Game time in seconds.
    double time;
    uint64_t frames;
    size_t primitives;
    size_t running_instances;
    // Those on the CPU.
    size_t particles;
} FwWorldInfo;

#if defined(VK_VERSION_1_0)
// Where a vertex has its parts, in bytes. All are 32-bit floats.
typedef struct FwVertexLayout {
    uint32_t size;
    uint32_t stride;
    uint32_t position;
    uint32_t normal;
    uint32_t uv;
    uint32_t color;
    // The same for a vertex's extras. The joints are 16-bit integers.
    uint32_t extras_stride;
    uint32_t tangent;
    uint32_t second_uv;
    uint32_t joints;
    uint32_t weights;
} FwVertexLayout;
#endif

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Appends rows to a data channel, for this frame. A column that is left out reads as zeros in them.
FwStatus fw_effects_write_channel(FwWorld *world,
                                       const char *channel,
                                       const FwColumn *columns,
                                       size_t column_count,
                                       size_t rows);

// Declares a data channel, or more of its columns, so that you can write to it before an effect that declares it is
// added. The columns' values are ignored.
FwStatus fw_effects_declare_channel(FwWorld *world,
                                         const char *channel,
                                         const FwColumn *columns,
                                         size_t column_count);

// Starts a task that can outlive any run. With no workers, it runs when it is pumped or joined. `detached` may be
// null, if you need no handle.
FwStatus fw_detach(FwScheduler *scheduler,
                        const FwDetachedDesc *desc,
                        FwDetached **detached);

// Frees the handle. The task runs on.
FwStatus fw_detached_destroy(FwDetached *detached);

// Whether fw_detached_join would return at once.
FwStatus fw_detached_is_finished(FwDetached *detached, bool *is_finished);

// Drops the task if it has not started, and otherwise asks it to stop.
FwStatus fw_detached_cancel(FwDetached *detached);

// Makes an event that fires when the task returns, for other tasks or a run to wait for. It can no longer fire once
// the task is skipped or cancelled. Destroy it with fw_event_destroy, which affects nothing that waits for it.
FwStatus fw_detached_event(FwDetached *detached,
                                FwEvent **event);

// Waits for the task. If it has not started it runs here, after the detached tasks that it needs. One that was
// skipped or dropped gives FW_STATUS_CANCELLED. A task is joined only once.
FwStatus fw_detached_join(FwDetached *detached);

// Whether the running task was cancelled, or its scheduler is shutting down.
bool fw_detached_should_stop(const FwDetachedContext *context);

// Whether the running task is being pumped and the time is up. It can then detach the rest of its work and return.
bool fw_detached_is_out_of_time(const FwDetachedContext *context);

// Runs detached tasks on this thread until `seconds` have passed, and gives how many more are ready. It starts at
// least one, and cannot interrupt one.
FwStatus fw_scheduler_pump(FwScheduler *scheduler,
                                double seconds,
                                size_t *ready);

// Compiles the contents of an effect file, and calls `visit` for up to 20 errors, or else for each warning. If there
// are errors it gives FW_STATUS_FILE.
FwStatus fw_effect_check(const void *contents,
                              size_t bytes,
                              FwDiagnosticCallback visit,
                              void *user);

// Calls `visit` for each warning from compiling an effect. After fw_effect_data_with_target they say why an emitter
// stays on the CPU.
FwStatus fw_effect_data_warnings(const FwEffectData *data,
                                      FwDiagnosticCallback visit,
                                      void *user);

// Calls `visit` for each texture, mesh and material that the scene lacks for an effect, and for each of its other
// warnings as of now. `visit` may use the world.
FwStatus fw_effect_warnings(FwWorld *world,
                                 FwEffectId effect,
                                 FwDiagnosticCallback visit,
                                 void *user);

// Lists the assets that an effect asks for by name, in the order of its file.
FwStatus fw_effect_data_assets(const FwEffectData *data,
                                    FwAssetUse *assets,
                                    size_t capacity,
                                    size_t *count);

// The same for an effect in a world. The names last until it is reloaded or removed.
FwStatus fw_effect_assets(FwWorld *world,
                               FwEffectId effect,
                               FwAssetUse *assets,
                               size_t capacity,
                               size_t *count);

// Finds which of `count` known names `name` is most likely a slip for. `index` becomes `count` if none is near.
FwStatus fw_nearest_name(const char *name,
                              const char *const *known,
                              size_t count,
                              size_t *index);

// Lists the figures of an effect's emitters, in the order of its file. Those on the GPU count as far as they have been
// reported.
FwStatus fw_effect_emitter_stats(FwWorld *world,
                                      FwEffectId effect,
                                      FwEmitterStats *stats,
                                      size_t capacity,
                                      size_t *count);

// Sets whether emitters are timed, for fw_effect_emitter_stats. It is off by default.
FwStatus fw_effects_set_emitter_timing(FwWorld *world, bool is_on);

// Compiles the contents of an effect file. The message of a fault starts with its line and column.
FwStatus fw_effect_data_create(const void *contents, size_t bytes, FwEffectData **data);

// Reads and compiles an effect file. The message of a fault starts with its file, line and column.
FwStatus fw_effect_data_load(const char *path, FwEffectData **data);

FwStatus fw_effect_data_destroy(FwEffectData *data);

// Compiles an effect again, with its emitters moved to `target`. Those that need the host stay on the CPU.
FwStatus fw_effect_data_with_target(const FwEffectData *data,
                                         FwTarget target,
                                         FwEffectData **moved);

// Lists an effect's parameters.
FwStatus fw_effect_data_parameters(const FwEffectData *data,
                                        FwEffectParameter *parameters,
                                        size_t capacity,
                                        size_t *count);

// Lists an effect's emitters, in the order of its file.
FwStatus fw_effect_data_emitters(const FwEffectData *data,
                                      FwEffectEmitter *emitters,
                                      size_t capacity,
                                      size_t *count);

// Adds an effect that shares `data`, which you may then destroy.
FwStatus fw_effect_add_data(FwWorld *world,
                                 const FwEffectData *data,
                                 FwEffectId *effect);

// Replaces an effect under its live instances.
FwStatus fw_effect_set_data(FwWorld *world,
                                 FwEffectId effect,
                                 const FwEffectData *data);

// Short for fw_effect_data_load and fw_effect_add_data.
FwStatus fw_effect_load(FwWorld *world, const char *path, FwEffectId *effect);

// Short for fw_effect_data_create and fw_effect_add_data.
FwStatus fw_effect_add(FwWorld *world,
                            const void *contents,
                            size_t bytes,
                            FwEffectId *effect);

// Short for fw_effect_data_create and fw_effect_set_data. Broken contents leave the old effect running.
FwStatus fw_effect_reload(FwWorld *world,
                               FwEffectId effect,
                               const void *contents,
                               size_t bytes);

// Removes an effect and releases its instances.
FwStatus fw_effect_remove(FwWorld *world, FwEffectId effect);

// Whether all of an effect runs through the kernels that were built into the library.
FwStatus fw_effect_uses_kernels(FwWorld *world,
                                     FwEffectId effect,
                                     bool *uses_kernels);

// Says where budgets measure distances from.
FwStatus fw_effects_set_viewers(FwWorld *world,
                                     const FwPosition *viewers,
                                     size_t count);

// Sets the point that effects read as camera.position. With null it is the position of the world's first view.
FwStatus fw_effects_set_camera(FwWorld *world,
                                    const FwPosition *position);

// Sets what the CollideHost module asks. Any thread may call it. If the segment hits, it fills `hit` and gives true.
// With null, nothing is hit. A group that is being simulated goes on with the old query until that group ends.
FwStatus fw_effects_set_collision_query(FwWorld *world,
                                             bool (*query)(FwPosition from,
                                                           FwPosition to,
                                                           FwHit *hit,
                                                           void *user),
                                             void *user);

// Copies up to `capacity` of the events since the last frame began, in a fixed order, and says how many there are.
// Only the first of `events` needs its size.
FwStatus fw_effects_events(FwWorld *world,
                                FwParticleEvent *events,
                                size_t capacity,
                                size_t *count);

// The same for the instances that have finished.
FwStatus fw_effects_finished(FwWorld *world,
                                  FwInstanceId *instances,
                                  size_t capacity,
                                  size_t *count);

// The same for the user data of those instances, in the same order. It outlasts an automatic release.
FwStatus fw_effects_finished_user_data(FwWorld *world,
                                            uint64_t *user_data,
                                            size_t capacity,
                                            size_t *count);

// Makes an event that has not fired.
FwStatus fw_event_create(FwEvent **event);

// If it has not fired, the runs that wait for it end with FW_STATUS_CANCELLED.
FwStatus fw_event_destroy(FwEvent *event);

FwStatus fw_event_fire(FwEvent *event);

// Makes it unfired again, for the next run.
FwStatus fw_event_rearm(FwEvent *event);

// Whether it has fired since it was made or rearmed.
FwStatus fw_event_has_fired(FwEvent *event, bool *has_fired);

// Calls `callback` once, when the event has fired or can no longer fire. That is at once if it is so already, and
// otherwise on the thread that makes it so. This is how a coroutine awaits an event or a detached task.
FwStatus fw_event_notify(FwEvent *event,
                              void (*callback)(bool fired, void *user),
                              void *user);

// Says how the FX of a subtype are played. If it had another effect, its FX move over.
FwStatus fw_fx_define(FwWorld *world, uint16_t subtype, const FwFxSubtypeDesc *desc);

// Activates an FX that lasts until it is released. No two active FX may share a `unique_id`, and machines that are to
// agree must use the same ones.
FwStatus fw_fx_attach(FwWorld *world,
                           uint64_t unique_id,
                           uint16_t subtype,
                           const FwFxState *state,
                           FwFxId *fx);

// Activates an FX that plays once, in the next full pass, and then goes back to the pool.
FwStatus fw_fx_burst(FwWorld *world,
                          uint64_t unique_id,
                          uint16_t subtype,
                          const FwFxState *state);

FwStatus fw_fx_release(FwWorld *world, FwFxId fx);

// The active FX with this unique id. If there is none, it gives FW_STATUS_STALE.
FwStatus fw_fx_find(FwWorld *world, uint64_t unique_id, FwFxId *fx);

// Gives any number of FX new states, in parallel, and their effects blend to those. If an id is stale or repeated,
// none changes. If a state is not finite, that FX alone keeps its old one, and the call fails.
FwStatus fw_fx_update(FwWorld *world,
                           const FwFxId *fx,
                           const FwFxState *states,
                           size_t count);

// Gives an FX a new state, with no blend and no trail in between.
FwStatus fw_fx_teleport(FwWorld *world, FwFxId fx, const FwFxState *state);

// Has the processor run at the end of this sub-frame of each fixed step, or with -1 only when you call it. Any number
// beyond the last sub-frame means the last, which is the default.
FwStatus fw_fx_set_sub_frame(FwWorld *world,
                                  int32_t sub_frame);

// Runs the processor now, for the fixed step that started last.
FwStatus fw_fx_process(FwWorld *world);

FwStatus fw_fx_binding(FwWorld *world, FwFxId fx, FwFxBinding *binding);

FwStatus fw_fx_stats(FwWorld *world, FwFxStats *stats);

// Makes a graph with no tasks.
FwStatus fw_graph_create(FwGraph **graph);

FwStatus fw_graph_destroy(FwGraph *graph);

FwStatus fw_graph_add_task(FwGraph *graph,
                                const FwTaskDesc *desc,
                                FwTaskId *task);

// Adds a task that is complete once `event` has fired.
FwStatus fw_graph_add_event(FwGraph *graph,
                                 const char *name,
                                 FwEvent *event,
                                 FwTaskId *task);

// Makes `task` wait for `prerequisite`, which may have been added after it. A cycle is found by the next run.
FwStatus fw_graph_add_prerequisite(FwGraph *graph,
                                        FwTaskId task,
                                        FwTaskId prerequisite);

// Has runs skip the tasks that have not started, once `event` has fired.
FwStatus fw_graph_cancel_on(FwGraph *graph, FwEvent *event);

// Finds a cycle now, where fw_graph_run would find it later.
FwStatus fw_graph_check(FwGraph *graph);

// Writes the graph in Graphviz's DOT language.
FwStatus fw_graph_dot(FwGraph *graph, char *buffer, size_t capacity, size_t *length);

// Runs every task, with this thread as the game thread, and returns when all are complete.
FwStatus fw_graph_run(FwGraph *graph, FwScheduler *scheduler);

// Takes all CPU memory from your allocator. Make this the first call: once the library has allocated, it gives
// FW_STATUS_BUSY. Any thread may call the two functions until the process ends, and they must not call Framewright.
FwStatus fw_set_allocator(FwAllocateFn allocate,
                               FwFreeFn free,
                               void *user);

// Sends messages up to a level to `write`, or with null to nobody, as at the start.
FwStatus fw_set_logger(FwLogFn write, FwLogLevel level, void *user);

// Hides or shows all that an instance's renderers make, from the next packet on. A hidden instance is still simulated.
FwStatus fw_instance_set_visible(FwWorld *world,
                                      FwInstanceId instance,
                                      bool visible);

// The same for one of its emitters, which goes on feeding the others.
FwStatus fw_instance_set_emitter_visible(FwWorld *world,
                                              FwInstanceId instance,
                                              const char *emitter,
                                              bool visible);

// Multiplies the colour and the alpha of an instance's particles where they are drawn. Each part is from 0 to 65,504.
FwStatus fw_instance_set_tint(FwWorld *world,
                                   FwInstanceId instance,
                                   FwVec4 tint);

// A view shows one of the instance's renderers if some layer is in the masks of all three.
FwStatus fw_instance_set_layers(FwWorld *world,
                                     FwInstanceId instance,
                                     uint32_t layers);

// Gives an instance 64 bits of yours, which come back with its events and completions. They are not hashed.
FwStatus fw_instance_set_user_data(FwWorld *world,
                                        FwInstanceId instance,
                                        uint64_t user_data);

FwStatus fw_instance_settings(FwWorld *world,
                                   FwInstanceId instance,
                                   FwInstanceSettings *settings);

// Moves many instances over their next step, straight from your arrays: all of them, or none.
FwStatus fw_instance_set_transforms(FwWorld *world,
                                         const FwInstanceId *instances,
                                         const FwTransform *transforms,
                                         size_t count);

// Lists the instances of an effect, in order of id.
FwStatus fw_effect_instances(FwWorld *world,
                                  FwEffectId effect,
                                  FwInstanceId *instances,
                                  size_t capacity,
                                  size_t *count);

FwStatus fw_instance_spawn(FwWorld *world,
                                FwEffectId effect,
                                const FwInstanceDesc *desc,
                                FwInstanceId *instance);

FwStatus fw_instance_command(FwWorld *world,
                                  FwInstanceId instance,
                                  FwInstanceCommand command);

// Gives a command to every instance of an effect, as to stop them all.
FwStatus fw_effect_command(FwWorld *world,
                                FwEffectId effect,
                                FwInstanceCommand command);

// Moves an instance over its next step, spawning along the way.
FwStatus fw_instance_set_transform(FwWorld *world,
                                        FwInstanceId instance,
                                        const FwTransform *transform);

// Moves an instance at once, with nothing spawned on the way.
FwStatus fw_instance_teleport(FwWorld *world,
                                   FwInstanceId instance,
                                   const FwTransform *transform);

// States the velocity that an instance's particles inherit. With null it is measured from the instance's moves.
FwStatus fw_instance_set_velocity(FwWorld *world,
                                       FwInstanceId instance,
                                       const FwVec3 *velocity);

// Keeps an instance at `transform` relative to a primitive.
FwStatus fw_instance_attach(FwWorld *world,
                                 FwInstanceId instance,
                                 FwPrimitiveId primitive,
                                 const FwTransform *transform);

// Has an instance run after a tick, from the next frame on.
FwStatus fw_instance_follow(FwWorld *world,
                                 FwInstanceId instance,
                                 FwTickId tick);

// Stops an instance from following a tick, which may have been removed.
FwStatus fw_instance_unfollow(FwWorld *world,
                                   FwInstanceId instance,
                                   FwTickId tick);

FwStatus fw_instance_set_time_scale(FwWorld *world,
                                         FwInstanceId instance,
                                         float scale);

// A budget keeps instances of higher priority first.
FwStatus fw_instance_set_priority(FwWorld *world,
                                       FwInstanceId instance,
                                       float priority);

// Has the next frame take an instance to an age in seconds.
FwStatus fw_instance_seek(FwWorld *world, FwInstanceId instance, float age);

FwStatus fw_instance_set_emitter_enabled(FwWorld *world,
                                              FwInstanceId instance,
                                              const char *emitter,
                                              bool enabled);

// Changes a parameter over the instance's next step.
FwStatus fw_instance_set_parameter(FwWorld *world,
                                        FwInstanceId instance,
                                        const char *name,
                                        FwType value_type,
                                        const void *value);

// Replaces a column of one of an instance's arrays with `count` values.
FwStatus fw_instance_set_array(FwWorld *world,
                                    FwInstanceId instance,
                                    const char *array,
                                    const char *column,
                                    FwType value_type,
                                    const void *values,
                                    size_t count);

FwStatus fw_instance_info(FwWorld *world,
                               FwInstanceId instance,
                               FwInstanceInfo *info);

// Calls `body` in parallel for ranges of at most `grain` indices that cover 0 up to `count`, and returns when all
// are done. Loops nest, in each other and in tasks and ticks. In a tick, `body` cannot use the world.
FwStatus fw_parallel_for(FwScheduler *scheduler,
                              size_t count,
                              size_t grain,
                              void (*body)(size_t begin, size_t end, void *user),
                              void *user);

// Like fw_parallel_for, but stops early with FW_STATUS_CANCELLED if the run or the detached task that calls it is
// cancelled. Some ranges are then done, and some not.
FwStatus fw_parallel_for_until_cancelled(FwScheduler *scheduler,
                                              size_t count,
                                              size_t grain,
                                              void (*body)(size_t begin, size_t end, void *user),
                                              void *user);

// Like fw_parallel_for, but stops early with FW_STATUS_CANCELLED once `body` returns false.
FwStatus fw_parallel_for_while(FwScheduler *scheduler,
                                    size_t count,
                                    size_t grain,
                                    bool (*body)(size_t begin, size_t end, void *user),
                                    void *user);

// A translation alone.
FwTransform fw_translation(double x, double y, double z);

// Scales, then rotates by a unit quaternion, then translates.
FwTransform fw_transform(FwPosition translation, FwVec4 rotation, FwVec3 scale);

// Attaches the calling thread. Errors and traces show `name`. One run can use eight such threads.
FwStatus fw_thread_attach(const char *name, FwThread **thread);

// Detaches the thread, which must be done before it exits. Runs and detached tasks that still need it end with
// FW_STATUS_CANCELLED.
FwStatus fw_thread_destroy(FwThread *thread);

// On the attached thread: runs its tasks until none is ready, and gives how many that was. It never sleeps.
FwStatus fw_thread_run_ready(FwThread *thread, size_t *tasks);

// On the attached thread: runs its tasks as they become ready, and sleeps in between, until `event` has fired. If
// the event is destroyed first, it ends with FW_STATUS_CANCELLED.
FwStatus fw_thread_run_until(FwThread *thread,
                                  FwEvent *event);

FwStatus fw_packet_create(FwPacket **packet);

FwStatus fw_packet_destroy(FwPacket *packet);

// Overwrites `packet` with the changes since the last one. Each must reach the renderer, by itself or merged.
FwStatus fw_world_write_packet(FwWorld *world, FwPacket *packet);

// Sets whether packets leave out the CPU particles that no view sees, which saves packing them. It is off by default.
FwStatus fw_world_set_particle_culling(FwWorld *world,
                                            bool culls);

// Makes the next packet carry everything: for a new renderer, or after a lost packet or device.
FwStatus fw_world_resend(FwWorld *world);

// Moves the changes of the packet that followed `earlier` into it, so that the two are drawn as one frame.
FwStatus fw_packet_merge(FwPacket *earlier, FwPacket *later);

// The size of the primitives' records in a packet.
FwStatus fw_packet_primitive_bytes(FwPacket *packet, size_t *bytes);

// A packet's place among those of its world, from 1 on. After a merge it is that of the later.
FwStatus fw_packet_number(FwPacket *packet, uint64_t *number);

FwStatus fw_material_add(FwWorld *world,
                              const FwMaterialDesc *desc,
                              FwMaterialId *material);

// Changes a material, for all the primitives that use it.
FwStatus fw_material_set(FwWorld *world,
                              FwMaterialId material,
                              const FwMaterialDesc *desc);

// Removes a material that no primitive uses.
FwStatus fw_material_remove(FwWorld *world, FwMaterialId material);

// Gives a material the name by which effects ask for it.
FwStatus fw_material_set_name(FwWorld *world,
                                   FwMaterialId material,
                                   const char *name);

// Has a primitive drawn once for each of these, in place of those that it had. Its bounds and its draw distance then
// apply to each. They are culled 64 at a time first, so keep neighbours together.
FwStatus fw_primitive_set_instances(FwWorld *world,
                                         FwPrimitiveId primitive,
                                         const FwMeshInstance *instances,
                                         size_t count);

// Overwrites a primitive's instances from number `first` on, and adds those that go past the end.
FwStatus fw_primitive_update_instances(FwWorld *world,
                                            FwPrimitiveId primitive,
                                            size_t first,
                                            const FwMeshInstance *instances,
                                            size_t count);

// Drops all but the first `count` of a primitive's instances. With none left, nothing is drawn.
FwStatus fw_primitive_truncate_instances(FwWorld *world,
                                              FwPrimitiveId primitive,
                                              size_t count);

// Has a primitive drawn once again, at its own transform.
FwStatus fw_primitive_remove_instances(FwWorld *world, FwPrimitiveId primitive);

// How many instances a primitive has: zero if it is drawn without any.
FwStatus fw_primitive_instance_count(FwWorld *world,
                                          FwPrimitiveId primitive,
                                          size_t *count);

// One of a primitive's instances, with its rotation and scale rounded as they are kept.
FwStatus fw_primitive_get_instance(FwWorld *world,
                                        FwPrimitiveId primitive,
                                        size_t number,
                                        FwMeshInstance *instance);

FwStatus fw_mesh_add(FwWorld *world, const FwMeshDesc *desc, FwMeshId *mesh);

// Adds a mesh with up to seven coarser levels of detail, each for a smaller size on screen than the last.
FwStatus fw_mesh_add_with_lods(FwWorld *world,
                                    const FwMeshDesc *desc,
                                    const FwLod *lods,
                                    size_t lod_count,
                                    FwMeshId *mesh);

// If it is `streamed`, a world drops its share of the data once a packet has carried that.
FwStatus fw_mesh_data_create(const FwMeshDesc *desc,
                                  const FwLod *lods,
                                  size_t lod_count,
                                  bool streamed,
                                  FwMeshData **data);

FwStatus fw_mesh_data_destroy(FwMeshData *data);

// Adds a mesh that shares `data`, which you may then destroy.
FwStatus fw_mesh_add_data(FwWorld *world,
                               const FwMeshData *data,
                               FwMeshId *mesh);

// Replaces a mesh's contents, for all that use it. Other bounds take a pass over the primitives.
FwStatus fw_mesh_set_data(FwWorld *world,
                               FwMeshId mesh,
                               const FwMeshData *data);

// Lists the streamed meshes that fw_world_resend could not send again, and that you have yet to set. It writes up to
// `capacity` of them, and gives the number of all.
FwStatus fw_mesh_list_missing(FwWorld *world,
                                   FwMeshId *ids,
                                   size_t capacity,
                                   size_t *count);

// Adds a cube of side 1 about the origin.
FwStatus fw_mesh_add_cube(FwWorld *world, FwMeshId *mesh);

// Removes a mesh that no primitive uses.
FwStatus fw_mesh_remove(FwWorld *world, FwMeshId mesh);

// Gives a mesh the name by which effects ask for it.
FwStatus fw_mesh_set_name(FwWorld *world, FwMeshId mesh, const char *name);

// Moves a primitive, and leaves its rotation and scale alone. The renderer then uploads less.
FwStatus fw_primitive_set_position(FwWorld *world,
                                        FwPrimitiveId primitive,
                                        FwPosition position);

// Like fw_primitive_set_transforms, for positions alone.
FwStatus fw_primitive_set_positions(FwWorld *world,
                                         const FwPrimitiveId *primitives,
                                         const FwPosition *positions,
                                         size_t count);

// Sets the custom float with this index in many primitives: all of them, or none.
FwStatus fw_primitive_set_custom(FwWorld *world,
                                      uint32_t index,
                                      const FwPrimitiveId *primitives,
                                      const float *values,
                                      size_t count);

// Calls `update` for each chunk of the primitives, on the scheduler's threads, with the indices from `first` up to `end`.
FwStatus fw_primitive_for_each_chunk(FwWorld *world,
                                          void (*update)(FwChunk *chunk,
                                                         uint32_t first,
                                                         uint32_t end,
                                                         void *user),
                                          void *user);

// Moves some of a chunk's primitives: all of them, or none.
FwStatus fw_chunk_set_transforms(FwChunk *chunk,
                                      const FwPrimitiveId *primitives,
                                      const FwTransform *transforms,
                                      size_t count);

// The same for positions alone.
FwStatus fw_chunk_set_positions(FwChunk *chunk,
                                     const FwPrimitiveId *primitives,
                                     const FwPosition *positions,
                                     size_t count);

// Sets whether the moves that fixed steps make are shown gradually, each over the length of a step.
FwStatus fw_world_set_move_interpolation(FwWorld *world, bool interpolates);

// For your own fixed steps: has the moves from now on shown gradually, while the display time goes from `start` to
// `end`. If the two are equal, moves are shown at once again.
FwStatus fw_world_interpolate_moves(FwWorld *world,
                                         double start,
                                         double end);

// Sets the time that the next packet shows. It runs on from step to step, and cannot go back while a move is under way.
FwStatus fw_world_set_display_time(FwWorld *world,
                                        double time);

// Where a primitive is shown at the display time, such as for a camera that follows it.
FwStatus fw_primitive_get_shown_transform(FwWorld *world,
                                               FwPrimitiveId primitive,
                                               FwTransform *transform);

// Adds a primitive, in the lowest free slot.
FwStatus fw_primitive_add(FwWorld *world,
                               const FwPrimitiveDesc *desc,
                               const FwTransform *transform,
                               FwPrimitiveId *primitive);

// Allocates room for so many primitives and instances in all.
FwStatus fw_world_reserve(FwWorld *world, size_t primitives, size_t instances);

// Gives one view a primitive that lasts for the next packet alone, such as a gizmo.
FwStatus fw_primitive_add_dynamic(FwWorld *world,
                                       FwViewId view,
                                       const FwPrimitiveDesc *desc,
                                       const FwTransform *transform);

FwStatus fw_primitive_remove(FwWorld *world, FwPrimitiveId primitive);

FwStatus fw_primitive_get(FwWorld *world,
                               FwPrimitiveId primitive,
                               FwPrimitiveDesc *desc);

FwStatus fw_primitive_set(FwWorld *world,
                               FwPrimitiveId primitive,
                               const FwPrimitiveDesc *desc);

FwStatus fw_primitive_get_transform(FwWorld *world,
                                         FwPrimitiveId primitive,
                                         FwTransform *transform);

// Moves a primitive. Its previous transform will be that of the last rendered frame.
FwStatus fw_primitive_set_transform(FwWorld *world,
                                         FwPrimitiveId primitive,
                                         const FwTransform *transform);

// Puts a primitive somewhere without motion: its previous transform will be the new one.
FwStatus fw_primitive_teleport(FwWorld *world,
                                    FwPrimitiveId primitive,
                                    const FwTransform *transform);

// Moves many primitives in parallel, straight from your arrays: all of them, or none. It is quickest with the ids in
// order of index.
FwStatus fw_primitive_set_transforms(FwWorld *world,
                                          const FwPrimitiveId *primitives,
                                          const FwTransform *transforms,
                                          size_t count);

FwStatus fw_texture_add(FwWorld *world,
                             const FwTextureDesc *desc,
                             FwTextureId *texture);

// If it is `streamed`, a world drops its share of the data once a packet has carried that.
FwStatus fw_texture_data_create(const FwTextureDesc *desc,
                                     bool streamed,
                                     FwTextureData **data);

FwStatus fw_texture_data_destroy(FwTextureData *data);

// Adds a texture that shares `data`, which you may then destroy.
FwStatus fw_texture_add_data(FwWorld *world,
                                  const FwTextureData *data,
                                  FwTextureId *texture);

// Replaces a texture's contents, for all that use it. Its size and format may change.
FwStatus fw_texture_set_data(FwWorld *world,
                                  FwTextureId texture,
                                  const FwTextureData *data);

// Like fw_mesh_list_missing, for textures.
FwStatus fw_texture_list_missing(FwWorld *world,
                                      FwTextureId *ids,
                                      size_t capacity,
                                      size_t *count);

// Removes a texture that no material uses.
FwStatus fw_texture_remove(FwWorld *world, FwTextureId texture);

// Gives a texture the name by which effects ask for it.
FwStatus fw_texture_set_name(FwWorld *world, FwTextureId texture, const char *name);

// The rotation of a camera at `eye` that faces `target`, with +Y up.
FwVec4 fw_look_rotation(FwPosition eye, FwPosition target);

// Adds a view, which every packet has until it is removed.
FwStatus fw_view_add(FwWorld *world, const FwViewDesc *desc, FwViewId *view);

FwStatus fw_view_set(FwWorld *world, FwViewId view, const FwViewDesc *desc);

FwStatus fw_view_remove(FwWorld *world, FwViewId view);

// Sets the sun and the ambient light. Colours are linear.
FwStatus fw_world_set_lighting(FwWorld *world,
                                    FwVec3 to_sun,
                                    FwVec3 sun_color,
                                    FwVec3 ambient);

FwStatus fw_light_add(FwWorld *world, const FwLightDesc *desc, FwLightId *light);

FwStatus fw_light_set(FwWorld *world,
                           FwLightId light,
                           const FwLightDesc *desc);

FwStatus fw_light_remove(FwWorld *world, FwLightId light);

// Runs tasks until there have been none for some tens of microseconds. Each request is run or declined once.
FwStatus fw_helper_run(FwHelper *helper);

// Gives a request back. Every run can finish without help.
FwStatus fw_helper_decline(FwHelper *helper);

// Makes a scheduler, and starts its threads.
FwStatus fw_scheduler_create(const FwSchedulerDesc *desc, FwScheduler **scheduler);

// Its threads end once the worlds and GPUs that use it are destroyed too.
FwStatus fw_scheduler_destroy(FwScheduler *scheduler);

// Asks running detached tasks to stop, drops those that have not started, and joins the built-in workers. Runs still
// work afterwards, on the calling thread alone.
FwStatus fw_scheduler_shutdown(FwScheduler *scheduler);

// Frees the memory that is kept for later runs, after a frame that needed far more than usual.
FwStatus fw_scheduler_release_memory(FwScheduler *scheduler);

// How many threads can help the calling one.
FwStatus fw_scheduler_workers(FwScheduler *scheduler, size_t *workers);

// How many workers detached tasks and tasks of background priority may hold at once. By default it is all but one,
// and at least one.
FwStatus fw_scheduler_background_workers(FwScheduler *scheduler,
                                              size_t *workers);

// Changes that number, for example to all the workers behind a loading screen. Tasks that have started run on.
FwStatus fw_scheduler_set_background_workers(FwScheduler *scheduler,
                                                  size_t workers);

// Calls `body`, with this thread as the game thread, and returns when it and all that it has spawned are complete.
// `body` and the spawned tasks may call the fw_scope_ functions below.
FwStatus fw_scope_run(FwScheduler *scheduler,
                           FwCallback body,
                           void *user);

// Spawns a task, whose id lasts as long as the scope. One for the game thread runs when that waits for it, or after
// the scope's body.
FwStatus fw_scope_spawn(const FwTaskDesc *desc,
                             FwTaskId *task);

// Adds a task that is complete once `event` has fired.
FwStatus fw_scope_add_event(const char *name, FwEvent *event, FwTaskId *task);

// Within a graph's task: adds a task that is complete once another task of that graph is. The running one is not
// complete before then.
FwStatus fw_scope_add_graph_task(FwTaskId graph_task,
                                      FwTaskId *task);

// Blocks until these tasks are complete, and meanwhile runs only what they need.
FwStatus fw_scope_wait(const FwTaskId *tasks, size_t count);

// Whether a task has run or been skipped, and what it was extended by is complete too.
FwStatus fw_scope_is_complete(FwTaskId task, bool *is_complete);

// Says, without blocking, that the calling task is not complete until `task` is.
FwStatus fw_scope_extend_until(FwTaskId task);

// Skips every task that has not started, and ends the run with FW_STATUS_CANCELLED: once `event` has fired, or with
// null at once.
FwStatus fw_scope_cancel(FwEvent *event);

// Whether the run was cancelled. A long task can ask, and return early.
FwStatus fw_scope_is_cancelled(bool *is_cancelled);

// Why the last call that failed on this thread did so. It lasts until the next one fails.
const char *fw_error_message(void);

// Checks that the library serves a program that was compiled with this header. Pass FW_VERSION.
FwStatus fw_check_version(uint32_t header);

// Adds a tick. One that is added during a frame runs in that frame.
FwStatus fw_tick_add(FwWorld *world, const FwTickDesc *desc, FwTickId *tick);

// Removes a tick, which may be the one that is running.
FwStatus fw_tick_remove(FwWorld *world, FwTickId tick);

FwStatus fw_tick_set_enabled(FwWorld *world, FwTickId tick, bool enabled);

// Moves a tick to another group.
FwStatus fw_tick_set_group(FwWorld *world, FwTickId tick, FwTickGroup group);

FwStatus fw_tick_set_interval(FwWorld *world, FwTickId tick, double seconds);

// Scales the step that one tick gets.
FwStatus fw_tick_set_dilation(FwWorld *world, FwTickId tick, float factor);

// Makes `tick` wait for `prerequisite`, and demotes it if that ends in a later group.
FwStatus fw_tick_add_prerequisite(FwWorld *world,
                                       FwTickId tick,
                                       FwTickId prerequisite);

FwStatus fw_tick_remove_prerequisite(FwWorld *world,
                                          FwTickId tick,
                                          FwTickId prerequisite);

// Writes text for people that lists each tick under its group, with what demoted it. As with snprintf, at most
// `capacity` bytes are written, the last a zero, and `length`, unless it is null, gets that of the whole text.
FwStatus fw_ticks_explain(FwWorld *world,
                               char *buffer,
                               size_t capacity,
                               size_t *length);

// Adds a level, whose ticks are enabled and removed together. Collections run all their groups one after another.
FwStatus fw_level_add(FwWorld *world,
                           uint8_t collection,
                           FwLevelId *level);

FwStatus fw_level_set_enabled(FwWorld *world, FwLevelId level, bool enabled);

FwStatus fw_level_remove(FwWorld *world, FwLevelId level);

FwStatus fw_timer_add(FwWorld *world, const FwTimerDesc *desc, FwTimerId *timer);

// Removes a timer. It is not called again, even to catch up.
FwStatus fw_timer_clear(FwWorld *world, FwTimerId timer);

// Starts a timer over from its delay, even if it is paused.
FwStatus fw_timer_reset(FwWorld *world, FwTimerId timer);

FwStatus fw_timer_set_paused(FwWorld *world, FwTimerId timer, bool paused);

// The seconds to a timer's next call.
FwStatus fw_timer_time_left(FwWorld *world, FwTimerId timer, double *seconds);

FwStatus fw_tickable_add(FwWorld *world,
                              const FwTickableDesc *desc,
                              FwTickableId *tickable);

FwStatus fw_tickable_set_enabled(FwWorld *world,
                                      FwTickableId tickable,
                                      bool enabled);

FwStatus fw_tickable_remove(FwWorld *world, FwTickableId tickable);

// Starts a trace of the scheduler's tasks, and of the worlds and GPUs that use it. It grows until it is finished.
FwStatus fw_trace_start(FwScheduler *scheduler);

// Calls `body`, and puts the time that it takes into the trace, if there is one. `body` can do all that its caller
// can.
FwStatus fw_trace_zone(FwScheduler *scheduler,
                            const char *name,
                            FwCallback body,
                            void *user);

// Gives a counter in the trace a new value, if there is a trace.
FwStatus fw_trace_counter(FwScheduler *scheduler, const char *name, double value);

// Ends the trace, and writes it as a file that Perfetto opens. If the file cannot be made, the trace goes on.
FwStatus fw_trace_finish(FwScheduler *scheduler, const char *path);

#if defined(VK_VERSION_1_0)
FwStatus fw_pipeline_builder_create(FwRenderer *renderer, FwPipelineBuilder **builder);

FwStatus fw_pipeline_builder_destroy(FwPipelineBuilder *builder);

// Like fw_pass_create. It must not be called from your device allocator.
FwStatus fw_pipeline_builder_pass(FwPipelineBuilder *builder,
                                       const FwPassDesc *desc,
                                       FwPass **pass);

// Takes an effect's shaders from its world, which is quick. Nothing is built yet.
FwStatus fw_effect_pipelines_create(FwPipelineBuilder *builder,
                                         FwWorld *world,
                                         FwEffectId effect,
                                         FwEffectPipelines **pipelines);

// Builds them, on any thread. It must not be called from your device allocator.
FwStatus fw_effect_pipelines_build(FwEffectPipelines *pipelines);

FwStatus fw_effect_pipelines_destroy(FwEffectPipelines *pipelines);

// Builds those of a renderer's own pipelines that would wait for the first frame that needs them.
FwStatus fw_renderer_build_pipelines(FwRenderer *renderer);

// Tests a view with occlusion against the depth that FW_PHASE_EARLY has left, and lists what the other phases draw.
// Call it outside a pass, after a barrier that lets compute shaders read the depth. `desc` has the view, the area and
// the viewport of that phase. For a view without occlusion it does nothing.
FwStatus fw_renderer_cull_occluded(FwRenderer *renderer,
                                        VkCommandBuffer commands,
                                        const FwDrawDesc *desc,
                                        const FwDepthBuffer *depth);

// Makes one from SPIR-V that was compiled with FRAMEWRIGHT_CULL_TEST. It may have three sets, numbered from 1.
FwStatus fw_cull_pass_create(FwRenderer *renderer,
                                  const uint32_t *shader,
                                  size_t shader_words,
                                  const VkDescriptorSetLayout *set_layouts,
                                  size_t set_layout_count,
                                  FwCullPass **pass);

FwStatus fw_cull_pass_destroy(FwCullPass *pass);

// Like fw_renderer_prepare, but views also leave out what these tests reject.
FwStatus fw_renderer_prepare_with_tests(FwRenderer *renderer,
                                             VkCommandBuffer commands,
                                             FwPacket *packet,
                                             const FwCullTest *tests,
                                             size_t test_count,
                                             FwRenderStats *stats);

// Writes a world's packet and prepares it in one step, which saves a copy of every move. `tests` and `stats` may be
// null. After a failure the packet is as fw_world_write_packet leaves it, unless the call could not begin to write it.
FwStatus fw_renderer_prepare_world(FwRenderer *renderer,
                                        VkCommandBuffer commands,
                                        FwWorld *world,
                                        FwPacket *packet,
                                        const FwCullTest *tests,
                                        size_t test_count,
                                        FwRenderStats *stats);

// Records the draws of a view that was prepared in this frame, inside your pass, and gives their number unless
// `draws` is null. It does not restore the pipeline, descriptor sets, viewport or scissor that you had bound.
FwStatus fw_renderer_draw(FwRenderer *renderer,
                               VkCommandBuffer commands,
                               FwPass *pass,
                               const FwDrawDesc *desc,
                               uint32_t *draws);

// Like fw_renderer_draw, but several threads can call it at once, each with a command buffer of its own that runs as
// a part of the open frame. What it records has no label and no timestamps.
FwStatus fw_renderer_record(FwRenderer *renderer,
                                 VkCommandBuffer commands,
                                 FwPass *pass,
                                 const FwDrawDesc *desc,
                                 uint32_t *draws);

// Takes up your device, which must outlive the GPU and its renderers and passes. Before you destroy the last of
// those, wait for the device to finish every frame.
FwStatus fw_gpu_create(const FwGpuDesc *desc,
                            FwGpu **gpu);

FwStatus fw_gpu_destroy(FwGpu *gpu);

FwStatus fw_gpu_draw_features(FwGpu *gpu, FwDrawFeatures *features);

// Begins the next frame in a command buffer that you are recording, outside a pass, and gives its number. Submit
// every frame, in order, to one queue. Any number may be in flight, and one may span several command buffers.
FwStatus fw_gpu_begin_frame(FwGpu *gpu,
                                 VkCommandBuffer commands,
                                 uint64_t *number);

// Says that you have seen a frame finish, and all before it, so that their memory can be used again.
FwStatus fw_gpu_frame_finished(FwGpu *gpu, uint64_t number);

// Lists the calls that draw a prepared view's primitives, in order. It writes up to `capacity` of them, and gives the
// number of all. Unless `by_material` is set, one call may have many materials.
FwStatus fw_renderer_indirect_draws(FwRenderer *renderer,
                                         FwViewId view,
                                         FwPhase phase,
                                         bool by_material,
                                         FwIndirectDraws *draws,
                                         size_t capacity,
                                         size_t *count);

// The layout of the set that the includes read, with what fw_drawn_id reads too.
FwStatus fw_renderer_draw_set_layout(FwRenderer *renderer,
                                          VkDescriptorSetLayout *layout);

// A view's set of that layout, for the frame that was just prepared alone.
FwStatus fw_renderer_draw_set(FwRenderer *renderer,
                                   FwViewId view,
                                   VkDescriptorSet *set);

// Finds a level of the mesh with this index, in the frame that was just prepared. Level 0 is the mesh itself.
FwStatus fw_renderer_mesh_range(FwRenderer *renderer,
                                     uint32_t mesh_index,
                                     uint32_t lod,
                                     FwMeshRange *range);

// Makes pipelines with a renderer's conventions.
FwStatus fw_pass_create(FwRenderer *renderer,
                             const FwPassDesc *desc,
                             FwPass **pass);

FwStatus fw_pass_destroy(FwPass *pass);

// The pipeline layout with which primitives are drawn.
FwStatus fw_pass_pipeline_layout(FwPass *pass, VkPipelineLayout *layout);

// Makes a renderer, whose first packet is a world's first or follows fw_world_resend.
FwStatus fw_renderer_create(FwGpu *gpu,
                                 const FwRendererDesc *desc,
                                 FwRenderer **renderer);

FwStatus fw_renderer_destroy(FwRenderer *renderer);

// Records a packet's uploads, simulation and culling into the open frame, outside a pass. `stats` may be null.
// After a failure, prepare the same packet again or merge the next one into it, and no change is lost.
FwStatus fw_renderer_prepare(FwRenderer *renderer,
                                  VkCommandBuffer commands,
                                  FwPacket *packet,
                                  FwRenderStats *stats);

// The layout of the set that framewright.glsl and framewright.hlsl read, for your own pipelines.
FwStatus fw_renderer_descriptor_set_layout(FwRenderer *renderer,
                                                VkDescriptorSetLayout *layout);

// A view's set of that layout, for the frame that was just prepared alone.
FwStatus fw_renderer_descriptor_set(FwRenderer *renderer,
                                         VkCommandBuffer commands,
                                         FwViewId view,
                                         VkDescriptorSet *set);

// Whether a renderer can take textures of this format, given the features that you enabled.
FwStatus fw_gpu_supports_format(FwGpu *gpu,
                                     FwTextureFormat format,
                                     bool *supports);

// Sets the most bytes of meshes and textures to upload in a frame. The rest wait, and what uses them is not drawn until
// then. By default there is no limit.
FwStatus fw_renderer_set_asset_budget(FwRenderer *renderer,
                                           uint64_t bytes);

// Has the next frame make room for so many primitives and instances in all.
FwStatus fw_renderer_reserve(FwRenderer *renderer, size_t primitives, size_t instances);

FwStatus fw_residency_create(FwRenderer *renderer, FwResidency **residency);

FwStatus fw_residency_destroy(FwResidency *residency);

// Whether all of a mesh is on the GPU. It is not while new contents are on their way.
FwStatus fw_residency_has_mesh(FwResidency *residency, FwMeshId mesh, bool *has);

FwStatus fw_residency_has_texture(FwResidency *residency,
                                       FwTextureId texture,
                                       bool *has);

// How many bytes of meshes and textures wait for a later frame.
FwStatus fw_residency_pending_bytes(FwResidency *residency, uint64_t *bytes);

// The fw_packet_number of the last packet that was prepared. Until that is the one which carries a replacement, the
// answers are about the old contents.
FwStatus fw_residency_last_packet(FwResidency *residency,
                                       uint64_t *number);
#endif

// Makes an empty world at time zero, whose work runs on `scheduler`.
FwStatus fw_world_create(FwScheduler *scheduler,
                              const FwWorldDesc *desc,
                              FwWorld **world);

FwStatus fw_world_destroy(FwWorld *world);

// Runs one frame of `dt` seconds, with this thread as the game thread. `report` may be null.
FwStatus fw_world_run_frame(FwWorld *world, double dt, FwFrameReport *report);

FwStatus fw_world_info(FwWorld *world, FwWorldInfo *info);

// A hash of every simulated bit. The same inputs give the same hash with any number of workers.
FwStatus fw_world_state_hash(FwWorld *world, uint64_t *hash);

// Sets the kind of the frames to come.
FwStatus fw_world_set_frame_kind(FwWorld *world, FwFrameKind kind);

// Scales every later step.
FwStatus fw_world_set_time_dilation(FwWorld *world, double factor);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

// Each fw_default_ function gives a struct with its size and its defaults.

#ifdef __cplusplus
extern "C" {
#endif

void fw_init_asset_use(FwAssetUse *target, uint32_t size);
static inline FwAssetUse fw_default_asset_use(void) {
    FwAssetUse value;
    fw_init_asset_use(&value, sizeof value);
    return value;
}

void fw_init_detached_desc(FwDetachedDesc *target, uint32_t size);
static inline FwDetachedDesc fw_default_detached_desc(void) {
    FwDetachedDesc value;
    fw_init_detached_desc(&value, sizeof value);
    return value;
}

void fw_init_effect_emitter(FwEffectEmitter *target, uint32_t size);
static inline FwEffectEmitter fw_default_effect_emitter(void) {
    FwEffectEmitter value;
    fw_init_effect_emitter(&value, sizeof value);
    return value;
}

void fw_init_effect_parameter(FwEffectParameter *target, uint32_t size);
static inline FwEffectParameter fw_default_effect_parameter(void) {
    FwEffectParameter value;
    fw_init_effect_parameter(&value, sizeof value);
    return value;
}

void fw_init_emitter_stats(FwEmitterStats *target, uint32_t size);
static inline FwEmitterStats fw_default_emitter_stats(void) {
    FwEmitterStats value;
    fw_init_emitter_stats(&value, sizeof value);
    return value;
}

void fw_init_frame_report(FwFrameReport *target, uint32_t size);
static inline FwFrameReport fw_default_frame_report(void) {
    FwFrameReport value;
    fw_init_frame_report(&value, sizeof value);
    return value;
}

void fw_init_fx_binding(FwFxBinding *target, uint32_t size);
static inline FwFxBinding fw_default_fx_binding(void) {
    FwFxBinding value;
    fw_init_fx_binding(&value, sizeof value);
    return value;
}

void fw_init_fx_state(FwFxState *target, uint32_t size);
static inline FwFxState fw_default_fx_state(void) {
    FwFxState value;
    fw_init_fx_state(&value, sizeof value);
    return value;
}

void fw_init_fx_stats(FwFxStats *target, uint32_t size);
static inline FwFxStats fw_default_fx_stats(void) {
    FwFxStats value;
    fw_init_fx_stats(&value, sizeof value);
    return value;
}

void fw_init_fx_subtype_desc(FwFxSubtypeDesc *target, uint32_t size);
static inline FwFxSubtypeDesc fw_default_fx_subtype_desc(void) {
    FwFxSubtypeDesc value;
    fw_init_fx_subtype_desc(&value, sizeof value);
    return value;
}

void fw_init_instance_desc(FwInstanceDesc *target, uint32_t size);
static inline FwInstanceDesc fw_default_instance_desc(void) {
    FwInstanceDesc value;
    fw_init_instance_desc(&value, sizeof value);
    return value;
}

void fw_init_instance_info(FwInstanceInfo *target, uint32_t size);
static inline FwInstanceInfo fw_default_instance_info(void) {
    FwInstanceInfo value;
    fw_init_instance_info(&value, sizeof value);
    return value;
}

void fw_init_instance_settings(FwInstanceSettings *target, uint32_t size);
static inline FwInstanceSettings fw_default_instance_settings(void) {
    FwInstanceSettings value;
    fw_init_instance_settings(&value, sizeof value);
    return value;
}

void fw_init_light_desc(FwLightDesc *target, uint32_t size);
static inline FwLightDesc fw_default_light_desc(void) {
    FwLightDesc value;
    fw_init_light_desc(&value, sizeof value);
    return value;
}

void fw_init_lod(FwLod *target, uint32_t size);
static inline FwLod fw_default_lod(void) {
    FwLod value;
    fw_init_lod(&value, sizeof value);
    return value;
}

void fw_init_material_desc(FwMaterialDesc *target, uint32_t size);
static inline FwMaterialDesc fw_default_material_desc(void) {
    FwMaterialDesc value;
    fw_init_material_desc(&value, sizeof value);
    return value;
}

void fw_init_mesh_desc(FwMeshDesc *target, uint32_t size);
static inline FwMeshDesc fw_default_mesh_desc(void) {
    FwMeshDesc value;
    fw_init_mesh_desc(&value, sizeof value);
    return value;
}

void fw_init_particle_event(FwParticleEvent *target, uint32_t size);
static inline FwParticleEvent fw_default_particle_event(void) {
    FwParticleEvent value;
    fw_init_particle_event(&value, sizeof value);
    return value;
}

void fw_init_primitive_desc(FwPrimitiveDesc *target, uint32_t size);
static inline FwPrimitiveDesc fw_default_primitive_desc(void) {
    FwPrimitiveDesc value;
    fw_init_primitive_desc(&value, sizeof value);
    return value;
}

void fw_init_scheduler_desc(FwSchedulerDesc *target, uint32_t size);
static inline FwSchedulerDesc fw_default_scheduler_desc(void) {
    FwSchedulerDesc value;
    fw_init_scheduler_desc(&value, sizeof value);
    return value;
}

void fw_init_task_desc(FwTaskDesc *target, uint32_t size);
static inline FwTaskDesc fw_default_task_desc(void) {
    FwTaskDesc value;
    fw_init_task_desc(&value, sizeof value);
    return value;
}

void fw_init_texture_desc(FwTextureDesc *target, uint32_t size);
static inline FwTextureDesc fw_default_texture_desc(void) {
    FwTextureDesc value;
    fw_init_texture_desc(&value, sizeof value);
    return value;
}

void fw_init_tick_desc(FwTickDesc *target, uint32_t size);
static inline FwTickDesc fw_default_tick_desc(void) {
    FwTickDesc value;
    fw_init_tick_desc(&value, sizeof value);
    return value;
}

void fw_init_tickable_desc(FwTickableDesc *target, uint32_t size);
static inline FwTickableDesc fw_default_tickable_desc(void) {
    FwTickableDesc value;
    fw_init_tickable_desc(&value, sizeof value);
    return value;
}

void fw_init_timer_desc(FwTimerDesc *target, uint32_t size);
static inline FwTimerDesc fw_default_timer_desc(void) {
    FwTimerDesc value;
    fw_init_timer_desc(&value, sizeof value);
    return value;
}

void fw_init_view_desc(FwViewDesc *target, uint32_t size);
static inline FwViewDesc fw_default_view_desc(void) {
    FwViewDesc value;
    fw_init_view_desc(&value, sizeof value);
    return value;
}

void fw_init_world_desc(FwWorldDesc *target, uint32_t size);
static inline FwWorldDesc fw_default_world_desc(void) {
    FwWorldDesc value;
    fw_init_world_desc(&value, sizeof value);
    return value;
}

void fw_init_world_info(FwWorldInfo *target, uint32_t size);
static inline FwWorldInfo fw_default_world_info(void) {
    FwWorldInfo value;
    fw_init_world_info(&value, sizeof value);
    return value;
}

#if defined(VK_VERSION_1_0)

void fw_init_cull_test(FwCullTest *target, uint32_t size);
static inline FwCullTest fw_default_cull_test(void) {
    FwCullTest value;
    fw_init_cull_test(&value, sizeof value);
    return value;
}

void fw_init_depth_buffer(FwDepthBuffer *target, uint32_t size);
static inline FwDepthBuffer fw_default_depth_buffer(void) {
    FwDepthBuffer value;
    fw_init_depth_buffer(&value, sizeof value);
    return value;
}

void fw_init_draw_desc(FwDrawDesc *target, uint32_t size);
static inline FwDrawDesc fw_default_draw_desc(void) {
    FwDrawDesc value;
    fw_init_draw_desc(&value, sizeof value);
    return value;
}

void fw_init_draw_features(FwDrawFeatures *target, uint32_t size);
static inline FwDrawFeatures fw_default_draw_features(void) {
    FwDrawFeatures value;
    fw_init_draw_features(&value, sizeof value);
    return value;
}

void fw_init_gpu_desc(FwGpuDesc *target, uint32_t size);
static inline FwGpuDesc fw_default_gpu_desc(void) {
    FwGpuDesc value;
    fw_init_gpu_desc(&value, sizeof value);
    return value;
}

void fw_init_indirect_draws(FwIndirectDraws *target, uint32_t size);
static inline FwIndirectDraws fw_default_indirect_draws(void) {
    FwIndirectDraws value;
    fw_init_indirect_draws(&value, sizeof value);
    return value;
}

void fw_init_mesh_range(FwMeshRange *target, uint32_t size);
static inline FwMeshRange fw_default_mesh_range(void) {
    FwMeshRange value;
    fw_init_mesh_range(&value, sizeof value);
    return value;
}

void fw_init_pass_desc(FwPassDesc *target, uint32_t size);
static inline FwPassDesc fw_default_pass_desc(void) {
    FwPassDesc value;
    fw_init_pass_desc(&value, sizeof value);
    return value;
}

void fw_init_render_stats(FwRenderStats *target, uint32_t size);
static inline FwRenderStats fw_default_render_stats(void) {
    FwRenderStats value;
    fw_init_render_stats(&value, sizeof value);
    return value;
}

void fw_init_renderer_desc(FwRendererDesc *target, uint32_t size);
static inline FwRendererDesc fw_default_renderer_desc(void) {
    FwRendererDesc value;
    fw_init_renderer_desc(&value, sizeof value);
    return value;
}

void fw_init_vertex_layout(FwVertexLayout *target, uint32_t size);
static inline FwVertexLayout fw_default_vertex_layout(void) {
    FwVertexLayout value;
    fw_init_vertex_layout(&value, sizeof value);
    return value;
}

#endif

#ifdef __cplusplus
}  // extern "C"
#endif

// Framewright's C interface. Generated from the Rust sources: do not edit.
//
// - For the Vulkan backend, include framewright_vulkan.h. This header does so itself after <vulkan/vulkan.h>.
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

// An index that names nothing.
#define FW_NO_INDEX 4294967295

// The version of this header: a million times the major, plus a thousand times the minor, plus the patch.
#define FW_VERSION 1001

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

// Why an effect does not compile.
typedef enum FwLoadErrorKind {
    // It is a warning.
    FW_LOAD_ERROR_KIND_NONE,
    // The text is not RON, or an expression is malformed.
    FW_LOAD_ERROR_KIND_SYNTAX,
    // The file is for another version of the format.
    FW_LOAD_ERROR_KIND_VERSION,
    // No field, module, value or function has this name.
    FW_LOAD_ERROR_KIND_UNKNOWN_NAME,
    // A value has the wrong type.
    FW_LOAD_ERROR_KIND_TYPE,
    // A value is out of range, missing, repeated or out of place.
    FW_LOAD_ERROR_KIND_INVALID,
    // Emitters depend on each other in a circle.
    FW_LOAD_ERROR_KIND_CYCLE,
    // The effect is larger than the format allows.
    FW_LOAD_ERROR_KIND_LIMIT,
    FW_LOAD_ERROR_KIND_MAX_ENUM = 0x7FFFFFFF,
} FwLoadErrorKind;

// What a name in an effect stands for.
typedef enum FwAssetKind {
    FW_ASSET_KIND_TEXTURE,
    FW_ASSET_KIND_MESH,
    FW_ASSET_KIND_MATERIAL,
    FW_ASSET_KIND_COMPONENT,
    FW_ASSET_KIND_HEIGHT_FIELD,
    FW_ASSET_KIND_MAX_ENUM = 0x7FFFFFFF,
} FwAssetKind;

// Where an emitter is simulated.
typedef enum FwTarget {
    FW_TARGET_CPU,
    FW_TARGET_GPU,
    FW_TARGET_MAX_ENUM = 0x7FFFFFFF,
} FwTarget;

// What a node stands for in an effect file.
typedef enum FwNodeKind {
    FW_NODE_KIND_NUMBER,
    // `text` in quotes: a name or an expression.
    FW_NODE_KIND_STRING,
    // `text(children)`, as in `Range(1, 2)`. With no children it is a word, such as `Additive` or `true`, and with no text
    // a tuple.
    FW_NODE_KIND_GROUP,
    // `[children]`
    FW_NODE_KIND_LIST,
    // `{"key": child}`
    FW_NODE_KIND_MAP,
    FW_NODE_KIND_MAX_ENUM = 0x7FFFFFFF,
} FwNodeKind;

// What a budget does to the instances that it does not keep.
typedef enum FwCull {
    // They stop spawning, and their particles live on.
    FW_CULL_DEACTIVATE,
    FW_CULL_KILL,
    // They stand still, and are still drawn.
    FW_CULL_PAUSE,
    FW_CULL_MAX_ENUM = 0x7FFFFFFF,
} FwCull;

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

// How an instance is simulated. The results are the same in each way.
typedef enum FwTicking {
    // In a batch with other instances of its effect, as by default.
    FW_TICKING_BATCHED,
    // By itself, in its tick group.
    FW_TICKING_SOLO,
    // By itself, when you call fw_instance_advance.
    FW_TICKING_MANUAL,
    FW_TICKING_MAX_ENUM = 0x7FFFFFFF,
} FwTicking;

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

// What a material's alpha means.
typedef enum FwAlpha {
    FW_ALPHA_OPAQUE,
    FW_ALPHA_MASKED,
    FW_ALPHA_BLENDED,
    FW_ALPHA_MAX_ENUM = 0x7FFFFFFF,
} FwAlpha;

// Four more floats for each vertex, which you can ask for.
typedef enum FwParticleExtra {
    // The shape's own texture coordinates, before any repeat, and then the mask's in its whole texture.
    FW_PARTICLE_EXTRA_COORDINATES,
    // The left, top, width and height of the part of the texture that `uv` is for. To wrap or clamp within a region or a
    // frame, keep the coordinates inside this.
    FW_PARTICLE_EXTRA_CELL,
    // What to add to `uv` for the flipbook's next frame, that frame's share of the colour, and zero.
    FW_PARTICLE_EXTRA_NEXT_FRAME,
    // The part of the normal that lies in the shape's plane, and the particle's size. The rest faces the camera.
    FW_PARTICLE_EXTRA_NORMAL,
    // The renderer's erosion, erosion_softness, edge_width and distortion.
    FW_PARTICLE_EXTRA_EROSION,
    // The renderer's inputs of these names.
    FW_PARTICLE_EXTRA_EDGE_COLOR,
    FW_PARTICLE_EXTRA_EMISSION,
    FW_PARTICLE_EXTRA_CUSTOM,
    FW_PARTICLE_EXTRA_MAX_ENUM = 0x7FFFFFFF,
} FwParticleExtra;

// How a particle combines with what is behind it.
typedef enum FwBlend {
    // It covers by its alpha.
    FW_BLEND_ALPHA,
    // It adds its colour times its alpha.
    FW_BLEND_ADDITIVE,
    // It adds its colour, and covers by its alpha.
    FW_BLEND_PREMULTIPLIED,
    // It covers wholly, and writes depth.
    FW_BLEND_OPAQUE,
    // It multiplies what is behind it by its colour, as far as its alpha says.
    FW_BLEND_MULTIPLY,
    // It takes away its colour times its alpha.
    FW_BLEND_SUBTRACT,
    FW_BLEND_MAX_ENUM = 0x7FFFFFFF,
} FwBlend;

// What is drawn for the particles.
typedef enum FwRendererKind {
    FW_RENDERER_KIND_SPRITE,
    FW_RENDERER_KIND_MESH,
    // A strip from oldest to newest, through the particles that agree in the attributes `index` and `identity`.
    FW_RENDERER_KIND_RIBBON,
    // fw_packet_lights has these already.
    FW_RENDERER_KIND_LIGHT,
    // fw_components_sync drives these.
    FW_RENDERER_KIND_COMPONENT,
    FW_RENDERER_KIND_MAX_ENUM = 0x7FFFFFFF,
} FwRendererKind;

// Which way a particle turns.
typedef enum FwFacing {
    FW_FACING_CAMERA,
    // Its up is along the attribute `velocity`.
    FW_FACING_VELOCITY,
    // Its up is along `direction`.
    FW_FACING_AXIS,
    // It lies in the plane whose normal is `direction`.
    FW_FACING_PLANE,
    FW_FACING_MAX_ENUM = 0x7FFFFFFF,
} FwFacing;

// The order in which particles are drawn. Ties go by id, oldest first.
typedef enum FwSort {
    FW_SORT_UNSORTED,
    // From far to near along the view's direction.
    FW_SORT_DEPTH,
    // From far to near by distance to the camera.
    FW_SORT_DISTANCE,
    // From the lowest value of the attribute `sort_key` to the highest.
    FW_SORT_KEY,
    FW_SORT_MAX_ENUM = 0x7FFFFFFF,
} FwSort;

// A value that an effect may give a renderer. A sprite's own X runs to the right of its texture, its Y up, and its Z
// toward the viewer.
typedef enum FwDrawInput {
    // What the particle's width is multiplied by along each of its own axes.
    FW_DRAW_INPUT_SCALE,
    // The point of the shape that lies at the particle's position. A sprite reaches from -0.5 to 0.5.
    FW_DRAW_INPUT_PIVOT,
    // If given, it replaces the renderer's `direction`.
    FW_DRAW_INPUT_DIRECTION,
    // If given, a quaternion that turns the particle's own axes, and replaces its facing.
    FW_DRAW_INPUT_ORIENTATION,
    // A quaternion from the space of directions and orientations to the emitter's.
    FW_DRAW_INPUT_FRAME,
    // The direction, in the particle's own axes, about which its rotation turns it.
    FW_DRAW_INPUT_SPIN_AXIS,
    // The left, top, width and height of the part of the texture to use.
    FW_DRAW_INPUT_TEXTURE_REGION,
    // What texture coordinates are multiplied by, and what is then added to them.
    FW_DRAW_INPUT_TEXTURE_REPEAT,
    FW_DRAW_INPUT_TEXTURE_OFFSET,
    FW_DRAW_INPUT_MASK_REGION,
    FW_DRAW_INPUT_MASK_REPEAT,
    FW_DRAW_INPUT_MASK_OFFSET,
    // Nothing is drawn where the texture's alpha times the mask is below this.
    FW_DRAW_INPUT_EROSION,
    FW_DRAW_INPUT_EROSION_SOFTNESS,
    FW_DRAW_INPUT_EDGE_WIDTH,
    FW_DRAW_INPUT_EDGE_COLOR,
    FW_DRAW_INPUT_EMISSION,
    FW_DRAW_INPUT_DISTORTION,
    FW_DRAW_INPUT_CUSTOM,
    FW_DRAW_INPUT_MAX_ENUM = 0x7FFFFFFF,
} FwDrawInput;

// An array of records, of which a renderer keeps a copy. Their layouts may change in any release: read them through
// the fw_unpack_ functions, or in shaders through the includes.
typedef enum FwStream {
    // By primitive index. Those of free slots mean nothing.
    FW_STREAM_TRANSFORMS,
    // All of a primitive but its transform, by primitive index.
    FW_STREAM_STATES,
    // The primitives that last for this frame alone. Their indices follow those of the others.
    FW_STREAM_DYNAMIC_TRANSFORMS,
    FW_STREAM_DYNAMIC_STATES,
    // The instances of all primitives.
    FW_STREAM_INSTANCES,
    // Which of those each primitive has, by primitive index. It ends with the last that has instances.
    FW_STREAM_INSTANCE_RANGES,
    // The primitives that are on their way to their transforms. If you ignore it, their moves show at once.
    FW_STREAM_INTERPOLATIONS,
    // The pairs of a mesh and a material that are in use.
    FW_STREAM_BATCHES,
    // For each view, its blended primitives from back to front.
    FW_STREAM_BLEND_ORDER,
    // More about each of those.
    FW_STREAM_BLEND_DETAILS,
    // fw_stream_add gives values from this one on.
    FW_STREAM_FIRST_OWN = 256,
    FW_STREAM_MAX_ENUM = 0x7FFFFFFF,
} FwStream;

// Some of a world's primitives.
typedef enum FwPrimitiveSet {
    FW_PRIMITIVE_SET_ALL,
    // Those that have been added or moved since the last packet.
    FW_PRIMITIVE_SET_MOVED,
    // Those that have been added or otherwise changed since then.
    FW_PRIMITIVE_SET_EDITED,
    FW_PRIMITIVE_SET_MAX_ENUM = 0x7FFFFFFF,
} FwPrimitiveSet;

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

// The particle that an object stands for, for the length of one callback.
typedef struct FwComponent FwComponent;

// Your objects for the particles of Component renderers, such as sounds or decals, and a pool of idle ones for each name.
typedef struct FwComponents FwComponents;

// A task that runs in the background for as long as it likes.
typedef struct FwDetached FwDetached;

// What a detached task can ask, for the length of its callback.
typedef struct FwDetachedContext FwDetachedContext;

// A compiled effect. Any thread can make one while frames run, and any number of worlds can share it.
typedef struct FwEffectData FwEffectData;

// Something that tasks wait for, such as a fence or a finished read. Any thread may fire it.
typedef struct FwEvent FwEvent;

// Tasks that are declared once and run any number of times.
typedef struct FwGraph FwGraph;

// A request for one of your threads. It stays valid after its scheduler is destroyed.
typedef struct FwHelper FwHelper;

// A mesh that has been copied and checked. Any thread can make one, and a world then takes it at no cost.
typedef struct FwMeshData FwMeshData;

// All that a renderer needs for one frame. Keep it and write it again: it reuses its memory. With two, a render
// thread can draw one while the game thread writes the other. Any number of threads may read one at once. The pointers
// that they are given last until it is next written, merged or destroyed.
typedef struct FwPacket FwPacket;

// The sprites and ribbons of one view, as triangles. Keep one for each view: it reuses its memory, and remembers where
// the tiles of ribbons lie.
typedef struct FwParticleGeometry FwParticleGeometry;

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
    // The library sets it.
    uint32_t size;
    FwDiagnosticKind kind;
    FwLoadErrorKind error_kind;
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

// A value of an effect file.
typedef struct FwNode {
    // In a group, the name of its field or null. In a map, its key.
    const char *key;
    FwNodeKind kind;
    double number;
    const char *text;
    const struct FwNode *children;
    size_t child_count;
} FwNode;

// Limits on the running instances of one effect. By default there are none.
typedef struct FwBudget {
    uint32_t size;
    // Instances further than this from every viewer are culled: infinity by default.
    float distance;
    // At most this many run: UINT32_MAX by default.
    uint32_t instances;
    // Among those of equal priority it keeps the newest, and not the nearest.
    bool keep_newest;
    // A culled instance runs again when it is back within the limits.
    bool resume;
    FwCull cull;
} FwBudget;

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

// One FX of a snapshot.
typedef struct FwFxEntry {
    uint32_t size;
    uint16_t subtype;
    bool is_burst;
    uint64_t unique_id;
} FwFxEntry;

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
    // The bytes that it changed in the instances' arrays.
    size_t changed_bytes;
    // The render identity that the next slot will get.
    uint32_t next_epoch;
    uint32_t next_counter;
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

// Names a view.
typedef struct FwViewId {
    uint32_t index;
    uint32_t generation;
} FwViewId;

// Names a mesh.
typedef struct FwMeshId {
    uint32_t index;
    uint32_t generation;
} FwMeshId;

// Names a material.
typedef struct FwMaterialId {
    uint32_t index;
    uint32_t generation;
} FwMaterialId;

typedef struct FwVec2 {
    float x;
    float y;
} FwVec2;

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

// A box along the world's axes.
typedef struct FwWorldBounds {
    FwPosition center;
    FwPosition half_extent;
} FwWorldBounds;

// One GPU emitter of one instance, as a renderer last saw it.
typedef struct FwGpuEmitterReport {
    uint32_t size;
    FwInstanceId instance;
    // The emitter's place in its effect.
    uint32_t emitter;
    uint32_t particles;
    // How many were refused for want of capacity, since the instance last started.
    uint32_t dropped;
    bool has_bounds;
    FwWorldBounds bounds;
} FwGpuEmitterReport;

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

// A box in an object's own space.
typedef struct FwBounds {
    FwVec3 center;
    FwVec3 half_extent;
} FwBounds;

// Names a tick.
typedef struct FwTickId {
    uint32_t index;
    uint32_t generation;
} FwTickId;

// An instance after its last step. Particles on the GPU count as far as they have been reported.
typedef struct FwInstanceInfo {
    uint32_t size;
    FwInstanceStatus status;
    float age;
    bool has_bounds;
    FwPosition bounds_min;
    FwPosition bounds_max;
    size_t particles;
    FwEffectId effect;
    // The group that it is in now.
    FwTickGroup group;
    // Always zero.
    uint32_t reserved;
} FwInstanceInfo;

// What there is one of in a packet.
typedef struct FwPacketInfo {
    uint32_t size;
    // It carries everything, so a renderer first drops every mesh, texture and material that it holds.
    bool is_complete;
    // The numbers of the first and the last packet that were merged into it, or zero if it has not been written. Unless
    // it is complete, `first` must be one more than the `last` of the packet before.
    uint64_t first;
    uint64_t last;
    // As fw_world_set_lighting set them.
    FwVec3 to_sun;
    FwVec3 sun_color;
    FwVec3 ambient;
    // The sizes of what fw_packet_view_records writes.
    uint32_t view_record_bytes;
    uint32_t light_record_bytes;
    // Always zero.
    uint32_t reserved;
} FwPacketInfo;

// The new contents of one level of detail of a mesh.
typedef struct FwMeshChange {
    uint32_t size;
    // The slot, by which primitives name it.
    uint32_t index;
    // What the slot holds now. If that is zero the mesh is gone, and so is all the rest.
    FwMeshId id;
    // Which of its levels this is, where 0 is the mesh itself, and how many it has.
    uint32_t lod;
    uint32_t lod_count;
    // As in FwLod. It is infinite for level 0.
    float screen_size;
    // The box around all its levels.
    FwVec3 bounds_center;
    FwVec3 bounds_half_extent;
    // As fw_default_vertex_layout says. `extras` is null if it has none.
    const void *vertices;
    const void *extras;
    size_t vertex_count;
    const uint32_t *indices;
    size_t index_count;
} FwMeshChange;

// Names a texture.
typedef struct FwTextureId {
    uint32_t index;
    uint32_t generation;
} FwTextureId;

// The new contents of one level of a texture.
typedef struct FwTextureChange {
    uint32_t size;
    // The slot, by which shaders know it.
    uint32_t index;
    // What the slot holds now. If that is zero the texture is gone, and so is all the rest.
    FwTextureId id;
    // Which of its levels this is, from the largest on, and how many it has.
    uint32_t level;
    uint32_t level_count;
    // Of this level.
    uint32_t width;
    uint32_t height;
    FwTextureFormat format;
    // The width and height of a block, in texels.
    uint8_t block[2];
    // You are to make its other levels.
    bool needs_mipmaps;
    FwFilter filter;
    FwWrap wrap[2];
    FwText name;
    // Its rows of blocks from the top down, with no padding.
    const void *bytes;
    size_t byte_count;
} FwTextureChange;

// A slot of the materials that has changed.
typedef struct FwMaterialChange {
    uint32_t size;
    // The slot, by which primitives name it.
    uint32_t index;
    // What the slot holds now, or zero if the material is gone.
    FwMaterialId id;
} FwMaterialChange;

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

// Takes one of your objects.
typedef void (*FwObjectFn)(void *object, void *user);

// What makes and drives your objects. Only the thread that makes a call on the pool calls these.
typedef struct FwComponentsDesc {
    uint32_t size;
    // Makes an object of the kind that a renderer names, when the pool has none.
    void *(*make)(FwText name, void *user);
    // Brings an object up to date with its particle.
    void (*update)(void *object, const FwComponent *component, void *user);
    // If set, it is told that an object's particle is gone. The object then waits in the pool.
    FwObjectFn release;
    // If set, it is called once for each object that was made, when the pool lets go of that.
    FwObjectFn destroy;
    void *user;
} FwComponentsDesc;

// A component's particle, in the world.
typedef struct FwComponentInfo {
    uint32_t size;
    FwInstanceId instance;
    // The object has only now been given to this particle.
    bool is_new;
    // The layers that its renderer and its instance share.
    uint32_t layers;
    FwPosition position;
    float width;
    // In radians, from 0 to a full turn.
    float rotation;
    FwVec4 color;
} FwComponentInfo;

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

// A corner of a sprite or of a piece of a ribbon, in 36 bytes. Its layout will not change.
typedef struct FwParticleVertex {
    // Relative to the camera, in the world's axes.
    FwVec3 position;
    // From the top left of the whole texture, with the repeat, the offset, the region and the flipbook's frame applied.
    FwVec2 uv;
    // Linear red, green, blue and alpha, times the instance's tint. It is not premultiplied.
    FwVec4 color;
} FwParticleVertex;

// What to upload of a geometry. The pointers last until that is next written or destroyed.
typedef struct FwGeometryArrays {
    uint32_t size;
    const FwParticleVertex *vertices;
    size_t vertex_count;
    // For one vertex after another, the extras that you asked for, in that order.
    const FwVec4 *extras;
    size_t extra_count;
    // Three for each triangle, counted from the first of all vertices. Either side may face the camera.
    const uint32_t *indices;
    size_t index_count;
} FwGeometryArrays;

// Some consecutive items of a list.
typedef struct FwRange {
    size_t first;
    size_t count;
} FwRange;

// The triangles of one renderer that are drawn together.
typedef struct FwGeometryDraw {
    uint32_t size;
    FwBlend blend;
    // Zero unless the renderer has a texture that the scene has named.
    FwTextureId texture;
    // Whether it shows the picture behind it, shifted. Leave it out if you cannot do that.
    bool distorts;
    // Its part of the indices, which is never empty, and the vertices that those name.
    FwRange indices;
    FwRange vertices;
    // The place of one of its emitter's groups in the packet, and that of its renderer in the group.
    size_t group;
    size_t renderer;
} FwGeometryDraw;

// What every renderer needs of a particle, in 32 bytes that can go into a vertex buffer as they are.
typedef struct FwParticleRecord {
    // Its centre and its width, in the space of its span's transform.
    FwVec3 position;
    float width;
    // Linear red, green, blue and alpha, as half-precision floats that are never negative.
    uint16_t color[4];
    // In 65,536ths of a turn.
    uint16_t rotation;
    // Its flipbook frame, in 64ths.
    uint16_t frame;
    // It counts up with each birth in its emitter, and wraps. Records are in no order, so break ties in a sort by this.
    uint32_t id;
} FwParticleRecord;

// The particles of one emitter, for some of its effect's instances. Groups of the same effect and emitter can share a draw.
typedef struct FwParticleGroup {
    uint32_t size;
    FwEffectId effect;
    // The emitter's place in its effect.
    uint32_t emitter;
    const FwParticleRecord *records;
    size_t record_count;
} FwParticleGroup;

// The particles of one emitter of one instance.
typedef struct FwParticleSpan {
    uint32_t size;
    FwInstanceId instance;
    // A view shows a renderer if some layer is in the masks of the view, the renderer and this.
    uint32_t layers;
    // Multiply each record's colour by it.
    FwVec4 tint;
    // From the particles' space to the world.
    FwTransform transform;
    // What to cull them by.
    FwWorldBounds bounds;
    // What to test for occlusion: your box if you have set one, or else the bounds.
    FwWorldBounds occlusion_bounds;
    // Which of the group's records they are. It is never empty.
    FwRange particles;
} FwParticleSpan;

// Some of a span's particles that lie close together.
typedef struct FwParticlePart {
    uint32_t size;
    FwWorldBounds bounds;
    // Which of the group's records they are. It is never empty.
    FwRange particles;
} FwParticlePart;

// All of a primitive but its transform, as a renderer knows it.
typedef struct FwPrimitiveState {
    uint32_t size;
    // Whether the slot holds a primitive.
    bool is_live;
    // Whether it holds one that is not hidden.
    bool is_visible;
    // Whether it is drawn once for each of its instances, of which there may be none.
    bool has_instances;
    uint8_t flags;
    // Indices, or FW_NO_INDEX.
    uint32_t mesh;
    uint32_t material;
    uint32_t layers;
    float draw_distance;
    // In its own space, or in that of each instance.
    FwVec3 bounds_center;
    FwVec3 bounds_half_extent;
    uint32_t lightmap_index;
    FwVec2 lightmap_scale;
    FwVec2 lightmap_bias;
    float custom[8];
} FwPrimitiveState;

// One copy of a primitive's mesh, in that primitive's space. Its layout will not change.
typedef struct FwMeshInstance {
    FwVec3 position;
    // A quaternion.
    FwVec4 rotation;
    // With zero on all three axes, it is not drawn.
    FwVec3 scale;
    // For your shaders.
    uint32_t custom;
} FwMeshInstance;

// The primitives that share a mesh and a material, and so can share a draw.
typedef struct FwBatch {
    uint32_t size;
    // False if none of them has a mirroring transform, which turns triangles' winding round.
    bool may_mirror;
    // Indices.
    uint32_t mesh;
    uint32_t material;
    // How many it has, hidden and dynamic ones included. A batch with none is unused.
    uint32_t primitives;
} FwBatch;

// A blended primitive that a view sees, or one of its instances.
typedef struct FwBlended {
    uint32_t size;
    bool is_mirrored;
    // Indices. That of the instance is in FW_STREAM_INSTANCES, or is FW_NO_INDEX.
    uint32_t primitive;
    uint32_t instance;
    uint32_t batch;
    // Its level of detail, where 0 is the mesh itself.
    uint32_t lod;
    // The box around it, along the world's axes and relative to the camera.
    FwVec3 bounds_center;
    FwVec3 bounds_half_extent;
} FwBlended;

// One way of showing an emitter's particles. The effect reference explains each setting, and those of other kinds are
// zero. An asset has the name that the effect gives it, if any, and the id that has that name in the scene, if any.
typedef struct FwParticleRenderer {
    uint32_t size;
    FwRendererKind kind;
    // Within an instance, lower orders are drawn first.
    int32_t order;
    uint32_t layers;
    // For sprites, meshes and ribbons.
    FwBlend blend;
    FwFacing facing;
    // Of unit length, in the emitter's space.
    FwVec3 direction;
    FwSort sort;
    FwText sort_key;
    FwText texture_name;
    FwTextureId texture;
    FwText mask_name;
    FwTextureId mask;
    // Whether each goes on beyond its edges, across and down. A mesh's always do, and a tiled ribbon's do across.
    bool texture_wraps[2];
    bool mask_wraps[2];
    bool lit;
    float soft;
    uint32_t shading;
    // For sprites.
    float stretch;
    uint32_t flipbook[2];
    uint32_t frames;
    bool blend_frames;
    // For meshes.
    bool tint_emission;
    FwText mesh_name;
    FwMeshId mesh;
    FwText material_name;
    FwMaterialId material;
    // An attribute with a quaternion, which replaces `facing`.
    FwText orientation;
    // For ribbons. Particles with different values of this attribute are in different strips.
    FwText split;
    // Zero if the texture spans the strip.
    float tile;
    uint32_t smoothing;
    bool slide;
    bool closed;
    bool miter;
    // For lights.
    float radius;
    float intensity;
    // For components.
    uint32_t limit;
    FwText component;
} FwParticleRenderer;

// Where the value of an FwDrawInput is found.
typedef struct FwInputValue {
    uint32_t size;
    // Whether the effect gives it.
    bool is_given;
    // How many of its parts come from `attribute`, through fw_packet_particle_attribute.
    uint32_t parts;
    // The other parts, which are the same for all particles.
    FwVec4 constant;
    FwText attribute;
} FwInputValue;

// How a packet changes a stream. Cut your copy to `kept` records, extend it with zeros to `length`, and write `records`
// to the indices that fw_packet_ranges gives. fw_packet_apply does all that.
typedef struct FwDelta {
    uint32_t size;
    uint32_t record_bytes;
    size_t kept;
    size_t length;
    // The changed records, end to end, in order of index.
    const void *records;
    size_t record_count;
} FwDelta;

// A renderer's conventions for clip space. With neither, depth runs from 0 (near) to 1, and Y points down.
typedef struct FwClipSpace {
    uint32_t size;
    bool reversed_depth;
    // +Y is the top of the picture, as in Direct3D, Metal and OpenGL.
    bool y_up;
    // Leave it zero.
    uint16_t reserved;
} FwClipSpace;

// One view of a frame. Matrices are in columns.
typedef struct FwPacketView {
    uint32_t size;
    FwViewId id;
    // As in FwViewDesc.
    uint32_t layers;
    FwPosition position;
    FwVec4 rotation;
    double projection[16];
    float draw_distance;
    bool occlusion;
    // A mesh's size on screen is the radius of the sphere around its bounds, times `lod_scale`. With a perspective, that
    // is divided by its distance from `lod_position`.
    bool lod_is_perspective;
    float lod_scale;
    FwPosition lod_position;
    // From positions relative to the camera, in the world's axes, to your clip space.
    double clip_from_relative[16];
    // Its part of the two dynamic streams.
    FwRange dynamic;
    // Its part of FW_STREAM_BLEND_ORDER.
    FwRange blended;
} FwPacketView;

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
    // If set, it replaces the box that is measured around the mesh.
    const FwBounds *bounds;
} FwMeshDesc;

// A coarser level of detail.
typedef struct FwLod {
    uint32_t size;
    // It is drawn when the mesh takes up less than this share of a view's height.
    float screen_size;
    const FwMeshDesc *mesh;
} FwLod;

// A grid of heights, under which all is solid. The sample `heights[z * columns + x]` lies at
// `corner + (x * spacing.x, height, z * spacing.y)`. Each cell is split from its least X and Z to its greatest.
typedef struct FwHeightFieldDesc {
    uint32_t size;
    // The samples in a row. There are at least two, and at least two rows.
    uint32_t columns;
    size_t height_count;
    const float *heights;
    FwVec2 spacing;
    FwPosition corner;
} FwHeightFieldDesc;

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
    // What errors and debuggers call it, or null.
    const char *name;
} FwTextureDesc;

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

// The last thing that a tick does: it follows `tick`, or `finalize`, with the same step.
typedef struct FwScriptDesc {
    uint32_t size;
    // Whether it runs on a dedicated server too.
    bool on_server;
    // Null for no script.
    FwTickFn run;
    void *user;
    // If set, it is called once when `user` is no longer needed, also if the script is refused.
    FwCallback release;
} FwScriptDesc;

// Where a tick runs, and why.
typedef struct FwTickInfo {
    uint32_t size;
    FwTickGroup requested_group;
    // The group that it runs in, and the earliest that its dependents can run in.
    FwTickGroup group;
    FwTickGroup end_group;
    // The prerequisite that demoted it from the requested group, or zero.
    FwTickId demoted_by;
    bool enabled;
    // Whether it runs at all: it and its level are enabled, and the world's role is one of its own.
    bool active;
    // Its own, or a dependent's.
    bool high_priority;
    // It lasts until the world is next changed.
    FwText name;
} FwTickInfo;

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
    // The most fixed steps in a frame: 8 by default. Time beyond them is dropped.
    uint32_t max_catch_up;
    // Ticks that ticks have added wait for the next frame after so many rounds of those in a row, 100 by default, or
    // once the frame's rounds have held so many ticks, a million by default.
    uint32_t max_spawn_rounds;
    uint32_t max_spawned_ticks;
    // The share of the transforms, or of the states, that must have changed for a packet to carry them all.
    float whole_share;
    // How many instances of an effect go into a batch, which is the unit of work for a thread: 64 by default.
    uint32_t batch_size;
    // Effects are simulated with vector registers of at most so many bits. By default there is no limit.
    uint32_t simd_bits;
    // How many steps of an instance may wait for the GPU before some are joined: 256 by default.
    uint32_t gpu_backlog;
    // The steps of GPU emitters are written on the game thread, and not by the workers.
    bool gpu_ticks_at_finalize;
    // New FX are not sorted by unique id. That is quicker, and two worlds may then give them different slots.
    bool unordered_fx;
    // Leave it zero.
    uint16_t reserved;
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
    // Calls that looping timers were owed beyond their limits for catching up.
    uint64_t timer_calls_skipped;
    // How many rounds of newly added ticks ran.
    uint64_t spawn_rounds;
} FwFrameReport;

// A step on a frame's critical path.
typedef struct FwPathStep {
    uint32_t size;
    // A tick's or tickable's name, or `timers`. It lasts until the next frame ends.
    FwText name;
    double seconds;
} FwPathStep;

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
    // The batches that hold an instance of an effect.
    size_t batches;
    size_t ticks;
    // How many fixed steps have started.
    uint64_t fixed_steps;
    double time_dilation;
    FwFrameKind frame_kind;
    FwRole role;
    // The FwTickGroup and the sub-frame that are running, or -1.
    int32_t group;
    int32_t sub_frame;
} FwWorldInfo;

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

// Calls `visit` for each texture, mesh, material and height field that the world lacks for an effect, and for each of its other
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

// The seconds that an instance simulates before its first frame. They count toward the age that it seeks to.
FwStatus fw_effect_data_warm_up(const FwEffectData *data, float *seconds);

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

// Writes a tree as an effect file, for fw_effect_data_create or to save. Strings stay strings whatever they hold, and
// numbers lose no digit and ignore the locale.
FwStatus fw_effect_write(const FwNode *root,
                              char *buffer,
                              size_t capacity,
                              size_t *length);

// Removes an effect and releases its instances.
FwStatus fw_effect_remove(FwWorld *world, FwEffectId effect);

// Whether all of an effect runs through the kernels that were built into the library.
FwStatus fw_effect_uses_kernels(FwWorld *world,
                                     FwEffectId effect,
                                     bool *uses_kernels);

// Replaces the budget that an effect's file gave it.
FwStatus fw_effect_set_budget(FwWorld *world,
                                   FwEffectId effect,
                                   const FwBudget *budget);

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

// The state that you last gave an FX.
FwStatus fw_fx_get(FwWorld *world, FwFxId fx, FwFxState *state);

// Replaces all FX with these, as after loading a snapshot, and writes their new ids to `fx` unless that is null. Every
// old id is then stale. An attached FX whose unique id and subtype were active keeps its slot and its identity.
FwStatus fw_fx_rebuild(FwWorld *world,
                            const FwFxEntry *entries,
                            const FwFxState *states,
                            size_t count,
                            FwFxId *fx);

// Goes on from the next render identity of a saved game or of another machine, as FwFxStats gave it there. One below the
// present one is ignored.
FwStatus fw_fx_resume_identities(FwWorld *world,
                                      uint32_t epoch,
                                      uint32_t counter);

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

// Lists every instance that has not been released.
FwStatus fw_effects_instances(FwWorld *world,
                                   FwInstanceId *instances,
                                   size_t capacity,
                                   size_t *count);

// Lists an attribute of the particles of one of an instance's CPU emitters, in the emitter's space. With no attribute it
// lists their positions in the world. The order is the same for each, and changes from step to step. This and the next
// three give FW_STATUS_BUSY while the instance is being simulated.
FwStatus fw_instance_particles(FwWorld *world,
                                    FwInstanceId instance,
                                    const char *emitter,
                                    const char *attribute,
                                    FwValue *values,
                                    size_t capacity,
                                    size_t *count);

// How many of such an emitter's particles were refused for want of capacity, since the instance last started.
FwStatus fw_instance_dropped(FwWorld *world,
                                  FwInstanceId instance,
                                  const char *emitter,
                                  uint64_t *dropped);

// An attribute of an instance's system stage.
FwStatus fw_instance_system_value(FwWorld *world,
                                       FwInstanceId instance,
                                       const char *attribute,
                                       FwValue *value);

// Writes an instance's state as text for people, with every attribute of up to `particles` particles in each emitter.
FwStatus fw_instance_dump(FwWorld *world,
                               FwInstanceId instance,
                               size_t particles,
                               char *buffer,
                               size_t capacity,
                               size_t *length);

// Outlines every instance's bounds in one view, for the next packet alone. Each edge is `cube`, stretched, whose mesh is
// that of fw_mesh_add_cube.
FwStatus fw_effects_draw_bounds(FwWorld *world,
                                     FwViewId view,
                                     const FwPrimitiveDesc *cube);

// Replaces what a world knows of its particles on the GPU, with what fw_renderer_gpu_emitters gave. Counts, bounds and
// dumps then include them. They are some frames old and differ between machines, so a deterministic game must not
// act on those.
FwStatus fw_effects_set_gpu_reports(FwWorld *world,
                                         const FwGpuEmitterReport *reports,
                                         size_t count);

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

// Moves an instance to another tick group, from the next frame on.
FwStatus fw_instance_set_group(FwWorld *world,
                                    FwInstanceId instance,
                                    FwTickGroup group);

// Changes how an instance ticks, from the next frame on.
FwStatus fw_instance_set_ticking(FwWorld *world,
                                      FwInstanceId instance,
                                      FwTicking ticking);

// Simulates `seconds` of an instance whose ticking is manual. Its events join those of the current frame.
FwStatus fw_instance_advance(FwWorld *world, FwInstanceId instance, float seconds);

// Sets what a renderer tests for occlusion in place of an instance's bounds: a box in the instance's frame, or null for
// none.
FwStatus fw_instance_set_occlusion_bounds(FwWorld *world,
                                               FwInstanceId instance,
                                               const FwBounds *bounds);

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

// Overwrites such a column from row `first` on, and lengthens it if need be.
FwStatus fw_instance_write_array(FwWorld *world,
                                      FwInstanceId instance,
                                      const char *array,
                                      const char *column,
                                      size_t first,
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

FwStatus fw_packet_info(FwPacket *packet, FwPacketInfo *info);

// Lists the meshes that came, were replaced or went, with an entry for each level of detail.
FwStatus fw_packet_meshes(FwPacket *packet,
                               FwMeshChange *changes,
                               size_t capacity,
                               size_t *count);

// Lists the textures that came, were replaced or went, with an entry for each level.
FwStatus fw_packet_textures(FwPacket *packet,
                                 FwTextureChange *changes,
                                 size_t capacity,
                                 size_t *count);

// Lists the materials that came, changed or went.
FwStatus fw_packet_materials(FwPacket *packet,
                                  FwMaterialChange *changes,
                                  size_t capacity,
                                  size_t *count);

// Lists the new contents of those, in the same order. One that is gone has the defaults.
FwStatus fw_packet_material_descs(FwPacket *packet,
                                       FwMaterialDesc *descs,
                                       size_t capacity,
                                       size_t *count);

FwStatus fw_components_create(const FwComponentsDesc *desc, FwComponents **components);

// Destroys all its objects, idle or not.
FwStatus fw_components_destroy(FwComponents *components);

// Releases the objects whose particles are not in the packet, and then updates one for each that is. The calls come in
// the same order in every run.
FwStatus fw_components_sync(FwComponents *components,
                                 FwPacket *packet);

// Destroys the idle objects.
FwStatus fw_components_trim(FwComponents *components);

FwStatus fw_component_info(const FwComponent *component, FwComponentInfo *info);

// Its word of fw_packet_particle_attribute.
FwStatus fw_component_attribute(const FwComponent *component,
                                     FwText name,
                                     size_t part,
                                     uint32_t *word);

FwStatus fw_particle_geometry_create(FwParticleGeometry **geometry);

FwStatus fw_particle_geometry_destroy(FwParticleGeometry *geometry);

// Overwrites `geometry` with the sprites and ribbons that a view sees, and with these extras for each vertex. Each extra
// may be given once. Meshes and GPU emitters are left out. After a failure, `geometry` is as it was.
FwStatus fw_packet_expand_particles(FwPacket *packet,
                                         FwViewId view,
                                         const FwParticleExtra *extras,
                                         size_t extra_count,
                                         FwParticleGeometry *geometry);

// The same for a camera that is not in the packet, such as one that the render thread has moved or made. With
// fw_world_set_particle_culling, a packet has only the particles that its own views see.
FwStatus fw_packet_expand_particles_for_camera(FwPacket *packet,
                                                    const FwViewDesc *camera,
                                                    const FwParticleExtra *extras,
                                                    size_t extra_count,
                                                    FwParticleGeometry *geometry);

FwStatus fw_particle_geometry_arrays(FwParticleGeometry *geometry,
                                          FwGeometryArrays *arrays);

// Lists the draws in order: what is opaque, then what is blended, and then what distorts.
FwStatus fw_particle_geometry_draws(FwParticleGeometry *geometry,
                                         FwGeometryDraw *draws,
                                         size_t capacity,
                                         size_t *count);

// A record's colour, as floats.
FwVec4 fw_particle_color(FwParticleRecord record);

// Lists the groups of the frame's particles. The functions below know a group by its place in this list.
FwStatus fw_packet_particle_groups(FwPacket *packet,
                                        FwParticleGroup *groups,
                                        size_t capacity,
                                        size_t *count);

// Lists a group's instances that have particles, and are not hidden.
FwStatus fw_packet_particle_spans(FwPacket *packet,
                                       size_t group,
                                       FwParticleSpan *spans,
                                       size_t capacity,
                                       size_t *count);

// Lists the parts of a span, for culling. The span of a crowd's FX is divided by place, and any other is one part.
FwStatus fw_packet_particle_parts(FwPacket *packet,
                                       size_t group,
                                       size_t span,
                                       FwParticlePart *parts,
                                       size_t capacity,
                                       size_t *count);

// One part of an attribute that a renderer uses or lists in `attributes`: a word for each of the group's records, with
// the bits of a float, an integer, or all ones for true.
FwStatus fw_packet_particle_attribute(FwPacket *packet,
                                           size_t group,
                                           FwText name,
                                           size_t part,
                                           const uint32_t **words);

// Reads `count` records of FW_STREAM_TRANSFORMS or FW_STREAM_DYNAMIC_TRANSFORMS, from a delta or from your copy.
FwStatus fw_unpack_transforms(const void *records,
                                   size_t count,
                                   FwTransform *transforms);

// Says of each of these transforms whether it moved in this packet, without a jump. Only then does its previous
// transform differ from it.
FwStatus fw_packet_find_moved(FwPacket *packet,
                                   const void *records,
                                   size_t count,
                                   bool *moved);

// Reads records of FW_STREAM_INTERPOLATIONS: the index of each one's primitive, and where this packet shows it.
FwStatus fw_packet_interpolate(FwPacket *packet,
                                    const void *records,
                                    size_t count,
                                    uint32_t *primitives,
                                    FwTransform *transforms);

// Reads records of FW_STREAM_STATES or FW_STREAM_DYNAMIC_STATES.
FwStatus fw_unpack_states(const void *records, size_t count, FwPrimitiveState *states);

// Reads records of FW_STREAM_INSTANCES.
FwStatus fw_unpack_instances(const void *records, size_t count, FwMeshInstance *instances);

// Reads records of FW_STREAM_INSTANCE_RANGES.
FwStatus fw_unpack_instance_ranges(const void *records, size_t count, FwRange *ranges);

// Reads records of FW_STREAM_BATCHES.
FwStatus fw_unpack_batches(const void *records, size_t count, FwBatch *batches);

// Reads records of FW_STREAM_BLEND_ORDER, with those of FW_STREAM_BLEND_DETAILS that have the same indices.
FwStatus fw_unpack_blended(const void *order,
                                const void *details,
                                size_t count,
                                FwBlended *blended);

// Lists a group's renderers, in the order of drawing. There is at least one.
FwStatus fw_packet_particle_renderers(FwPacket *packet,
                                           size_t group,
                                           FwParticleRenderer *renderers,
                                           size_t capacity,
                                           size_t *count);

// One input of the renderer at this place in a group's list.
FwStatus fw_packet_particle_input(FwPacket *packet,
                                       size_t group,
                                       size_t renderer,
                                       FwDrawInput input,
                                       FwInputValue *value);

// Adds a stream with a record of yours for each primitive, whose changes packets carry. A record has 4, 8, 16, 32, 64
// or 128 bytes, and starts as zero.
FwStatus fw_stream_add(FwWorld *world,
                            size_t record_bytes,
                            FwStream *stream);

// Sets a primitive's record in a stream of your own.
FwStatus fw_primitive_set_record(FwWorld *world,
                                      FwPrimitiveId primitive,
                                      FwStream stream,
                                      const void *record);

FwStatus fw_primitive_get_record(FwWorld *world,
                                      FwPrimitiveId primitive,
                                      FwStream stream,
                                      void *record);

FwStatus fw_packet_delta(FwPacket *packet, FwStream stream, FwDelta *delta);

// Lists the indices of a stream's changed records, as sorted ranges that do not touch.
FwStatus fw_packet_ranges(FwPacket *packet,
                               FwStream stream,
                               FwRange *ranges,
                               size_t capacity,
                               size_t *count);

// Brings your copy of a stream up to date. It has room for `capacity` records, which must be at least the delta's
// `length`.
FwStatus fw_packet_apply(FwPacket *packet,
                              FwStream stream,
                              void *copy,
                              size_t capacity);

// Lists the frame's views.
FwStatus fw_packet_views(FwPacket *packet,
                              const FwClipSpace *clip,
                              FwPacketView *views,
                              size_t capacity,
                              size_t *count);

// Says of each box whether a view can see it. `draw_distances` has one for each, or is null.
FwStatus fw_packet_cull(FwPacket *packet,
                             FwViewId view,
                             const FwWorldBounds *boxes,
                             const float *draw_distances,
                             size_t count,
                             bool *seen);

// Writes the constants that the shader includes read for a view, and the nearest point lights that reach it: at most
// `max_lights`, and never over 256. FwPacketInfo has the sizes of both. `light_count` may be null.
FwStatus fw_packet_view_records(FwPacket *packet,
                                     FwViewId view,
                                     const FwClipSpace *clip,
                                     void *record,
                                     void *lights,
                                     size_t max_lights,
                                     size_t *light_count);

// Lists the frame's point lights: the scene's, and then those of particles.
FwStatus fw_packet_lights(FwPacket *packet,
                               FwLightDesc *lights,
                               size_t capacity,
                               size_t *count);

// A string that ends in a zero, as a text.
FwText fw_text(const char *string);

// Lists primitives, in order of index.
FwStatus fw_primitive_list(FwWorld *world,
                                FwPrimitiveSet set,
                                FwPrimitiveId *primitives,
                                size_t capacity,
                                size_t *count);

// The box around a primitive. This looks at each of its instances.
FwStatus fw_primitive_get_bounds(FwWorld *world,
                                      FwPrimitiveId primitive,
                                      FwWorldBounds *bounds);

FwStatus fw_material_get(FwWorld *world,
                              FwMaterialId material,
                              FwMaterialDesc *desc);

FwStatus fw_light_get(FwWorld *world, FwLightId light, FwLightDesc *desc);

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

// A mesh can have up to seven coarser levels of detail, each for a smaller size on screen than the last. If it is
// `streamed`, a world drops its share of the data once a packet has carried that.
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

// Adds a square of side 1 about the origin that faces +Z.
FwStatus fw_mesh_add_quad(FwWorld *world, FwMeshId *mesh);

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

// The transform of one of a chunk's primitives.
FwStatus fw_chunk_get_transform(FwChunk *chunk,
                                     FwPrimitiveId primitive,
                                     FwTransform *transform);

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

// Has MeshSurface spawn on a copy of this mesh wherever it asks for `name`. With a null `desc`, it goes back to the
// scene's mesh of that name.
FwStatus fw_effects_set_surface_mesh(FwWorld *world,
                                          const char *name,
                                          const FwMeshDesc *desc);

// Has CollideHeightField collide with a copy of this field wherever it asks for `name`. A null `desc` removes it.
FwStatus fw_effects_set_height_field(FwWorld *world,
                                          const char *name,
                                          const FwHeightFieldDesc *desc);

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

// Replaces that message, for a wrapper in another language that refuses a call itself.
void fw_set_error_message(const char *message);

// Checks that the library serves a program that was compiled with this header. Pass FW_VERSION.
FwStatus fw_check_version(uint32_t header);

// Adds a tick. One that is added during a frame runs in that frame.
FwStatus fw_tick_add(FwWorld *world, const FwTickDesc *desc, FwTickId *tick);

// Removes a tick, which may be the one that is running.
FwStatus fw_tick_remove(FwWorld *world, FwTickId tick);

FwStatus fw_tick_set_enabled(FwWorld *world, FwTickId tick, bool enabled);

// Moves a tick to another group.
FwStatus fw_tick_set_group(FwWorld *world, FwTickId tick, FwTickGroup group);

// Changes the group until whose end a tick's `run` may go on.
FwStatus fw_tick_set_end_group(FwWorld *world,
                                    FwTickId tick,
                                    FwTickGroup group);

FwStatus fw_tick_set_high_priority(FwWorld *world,
                                        FwTickId tick,
                                        bool high_priority);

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

// Gives a tick a script, or replaces or takes away the one that it has.
FwStatus fw_tick_set_script(FwWorld *world,
                                 FwTickId tick,
                                 const FwScriptDesc *desc);

FwStatus fw_tick_info(FwWorld *world, FwTickId tick, FwTickInfo *info);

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

FwStatus fw_timer_is_paused(FwWorld *world, FwTimerId timer, bool *is_paused);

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

// Puts something that has ended into the trace, if there is one: on this thread's timeline, or on one called `track`,
// such as your GPU's. It began `seconds_ago`, and took `seconds`.
FwStatus fw_trace_add_zone(FwScheduler *scheduler,
                                const char *track,
                                const char *name,
                                double seconds_ago,
                                double seconds);

// Gives a counter in the trace a new value, if there is a trace.
FwStatus fw_trace_counter(FwScheduler *scheduler, const char *name, double value);

// Ends the trace, and writes it as a file that Perfetto opens. If the file cannot be made, the trace goes on.
FwStatus fw_trace_finish(FwScheduler *scheduler, const char *path);

// Makes an empty world at time zero, whose work runs on `scheduler`.
FwStatus fw_world_create(FwScheduler *scheduler,
                              const FwWorldDesc *desc,
                              FwWorld **world);

FwStatus fw_world_destroy(FwWorld *world);

// Runs one frame of `dt` seconds, with this thread as the game thread. `report` may be null.
FwStatus fw_world_run_frame(FwWorld *world, double dt, FwFrameReport *report);

// Lists the ticks that the last frame postponed.
FwStatus fw_world_postponed_ticks(FwWorld *world,
                                       FwTickId *ticks,
                                       size_t capacity,
                                       size_t *count);

// If the last frame was traced, lists its longest chain of steps that had to follow one another. That is what it would
// have cost with a worker free for every run.
FwStatus fw_world_critical_path(FwWorld *world,
                                     FwPathStep *steps,
                                     size_t capacity,
                                     size_t *count);

FwStatus fw_world_info(FwWorld *world, FwWorldInfo *info);

// A hash of every simulated bit. The same inputs give the same hash with any number of workers.
FwStatus fw_world_state_hash(FwWorld *world, uint64_t *hash);

// Sets the kind of the frames to come.
FwStatus fw_world_set_frame_kind(FwWorld *world, FwFrameKind kind);

// Scales every later step.
FwStatus fw_world_set_time_dilation(FwWorld *world, double factor);

// Replaces a world's settings. Another fixed rate starts a new step. Those for GPU emitters hold for the effects that
// are added or reloaded from now on.
FwStatus fw_world_configure(FwWorld *world,
                                 const FwWorldDesc *desc);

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

void fw_init_batch(FwBatch *target, uint32_t size);
static inline FwBatch fw_default_batch(void) {
    FwBatch value;
    fw_init_batch(&value, sizeof value);
    return value;
}

void fw_init_blended(FwBlended *target, uint32_t size);
static inline FwBlended fw_default_blended(void) {
    FwBlended value;
    fw_init_blended(&value, sizeof value);
    return value;
}

void fw_init_budget(FwBudget *target, uint32_t size);
static inline FwBudget fw_default_budget(void) {
    FwBudget value;
    fw_init_budget(&value, sizeof value);
    return value;
}

void fw_init_clip_space(FwClipSpace *target, uint32_t size);
static inline FwClipSpace fw_default_clip_space(void) {
    FwClipSpace value;
    fw_init_clip_space(&value, sizeof value);
    return value;
}

void fw_init_component_info(FwComponentInfo *target, uint32_t size);
static inline FwComponentInfo fw_default_component_info(void) {
    FwComponentInfo value;
    fw_init_component_info(&value, sizeof value);
    return value;
}

void fw_init_components_desc(FwComponentsDesc *target, uint32_t size);
static inline FwComponentsDesc fw_default_components_desc(void) {
    FwComponentsDesc value;
    fw_init_components_desc(&value, sizeof value);
    return value;
}

void fw_init_delta(FwDelta *target, uint32_t size);
static inline FwDelta fw_default_delta(void) {
    FwDelta value;
    fw_init_delta(&value, sizeof value);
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

void fw_init_fx_entry(FwFxEntry *target, uint32_t size);
static inline FwFxEntry fw_default_fx_entry(void) {
    FwFxEntry value;
    fw_init_fx_entry(&value, sizeof value);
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

void fw_init_geometry_arrays(FwGeometryArrays *target, uint32_t size);
static inline FwGeometryArrays fw_default_geometry_arrays(void) {
    FwGeometryArrays value;
    fw_init_geometry_arrays(&value, sizeof value);
    return value;
}

void fw_init_geometry_draw(FwGeometryDraw *target, uint32_t size);
static inline FwGeometryDraw fw_default_geometry_draw(void) {
    FwGeometryDraw value;
    fw_init_geometry_draw(&value, sizeof value);
    return value;
}

void fw_init_gpu_emitter_report(FwGpuEmitterReport *target, uint32_t size);
static inline FwGpuEmitterReport fw_default_gpu_emitter_report(void) {
    FwGpuEmitterReport value;
    fw_init_gpu_emitter_report(&value, sizeof value);
    return value;
}

void fw_init_height_field_desc(FwHeightFieldDesc *target, uint32_t size);
static inline FwHeightFieldDesc fw_default_height_field_desc(void) {
    FwHeightFieldDesc value;
    fw_init_height_field_desc(&value, sizeof value);
    return value;
}

void fw_init_input_value(FwInputValue *target, uint32_t size);
static inline FwInputValue fw_default_input_value(void) {
    FwInputValue value;
    fw_init_input_value(&value, sizeof value);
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

void fw_init_material_change(FwMaterialChange *target, uint32_t size);
static inline FwMaterialChange fw_default_material_change(void) {
    FwMaterialChange value;
    fw_init_material_change(&value, sizeof value);
    return value;
}

void fw_init_material_desc(FwMaterialDesc *target, uint32_t size);
static inline FwMaterialDesc fw_default_material_desc(void) {
    FwMaterialDesc value;
    fw_init_material_desc(&value, sizeof value);
    return value;
}

void fw_init_mesh_change(FwMeshChange *target, uint32_t size);
static inline FwMeshChange fw_default_mesh_change(void) {
    FwMeshChange value;
    fw_init_mesh_change(&value, sizeof value);
    return value;
}

void fw_init_mesh_desc(FwMeshDesc *target, uint32_t size);
static inline FwMeshDesc fw_default_mesh_desc(void) {
    FwMeshDesc value;
    fw_init_mesh_desc(&value, sizeof value);
    return value;
}

void fw_init_packet_info(FwPacketInfo *target, uint32_t size);
static inline FwPacketInfo fw_default_packet_info(void) {
    FwPacketInfo value;
    fw_init_packet_info(&value, sizeof value);
    return value;
}

void fw_init_packet_view(FwPacketView *target, uint32_t size);
static inline FwPacketView fw_default_packet_view(void) {
    FwPacketView value;
    fw_init_packet_view(&value, sizeof value);
    return value;
}

void fw_init_particle_event(FwParticleEvent *target, uint32_t size);
static inline FwParticleEvent fw_default_particle_event(void) {
    FwParticleEvent value;
    fw_init_particle_event(&value, sizeof value);
    return value;
}

void fw_init_particle_group(FwParticleGroup *target, uint32_t size);
static inline FwParticleGroup fw_default_particle_group(void) {
    FwParticleGroup value;
    fw_init_particle_group(&value, sizeof value);
    return value;
}

void fw_init_particle_part(FwParticlePart *target, uint32_t size);
static inline FwParticlePart fw_default_particle_part(void) {
    FwParticlePart value;
    fw_init_particle_part(&value, sizeof value);
    return value;
}

void fw_init_particle_renderer(FwParticleRenderer *target, uint32_t size);
static inline FwParticleRenderer fw_default_particle_renderer(void) {
    FwParticleRenderer value;
    fw_init_particle_renderer(&value, sizeof value);
    return value;
}

void fw_init_particle_span(FwParticleSpan *target, uint32_t size);
static inline FwParticleSpan fw_default_particle_span(void) {
    FwParticleSpan value;
    fw_init_particle_span(&value, sizeof value);
    return value;
}

void fw_init_path_step(FwPathStep *target, uint32_t size);
static inline FwPathStep fw_default_path_step(void) {
    FwPathStep value;
    fw_init_path_step(&value, sizeof value);
    return value;
}

void fw_init_primitive_desc(FwPrimitiveDesc *target, uint32_t size);
static inline FwPrimitiveDesc fw_default_primitive_desc(void) {
    FwPrimitiveDesc value;
    fw_init_primitive_desc(&value, sizeof value);
    return value;
}

void fw_init_primitive_state(FwPrimitiveState *target, uint32_t size);
static inline FwPrimitiveState fw_default_primitive_state(void) {
    FwPrimitiveState value;
    fw_init_primitive_state(&value, sizeof value);
    return value;
}

void fw_init_scheduler_desc(FwSchedulerDesc *target, uint32_t size);
static inline FwSchedulerDesc fw_default_scheduler_desc(void) {
    FwSchedulerDesc value;
    fw_init_scheduler_desc(&value, sizeof value);
    return value;
}

void fw_init_script_desc(FwScriptDesc *target, uint32_t size);
static inline FwScriptDesc fw_default_script_desc(void) {
    FwScriptDesc value;
    fw_init_script_desc(&value, sizeof value);
    return value;
}

void fw_init_task_desc(FwTaskDesc *target, uint32_t size);
static inline FwTaskDesc fw_default_task_desc(void) {
    FwTaskDesc value;
    fw_init_task_desc(&value, sizeof value);
    return value;
}

void fw_init_texture_change(FwTextureChange *target, uint32_t size);
static inline FwTextureChange fw_default_texture_change(void) {
    FwTextureChange value;
    fw_init_texture_change(&value, sizeof value);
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

void fw_init_tick_info(FwTickInfo *target, uint32_t size);
static inline FwTickInfo fw_default_tick_info(void) {
    FwTickInfo value;
    fw_init_tick_info(&value, sizeof value);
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

void fw_init_vertex_layout(FwVertexLayout *target, uint32_t size);
static inline FwVertexLayout fw_default_vertex_layout(void) {
    FwVertexLayout value;
    fw_init_vertex_layout(&value, sizeof value);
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

#ifdef __cplusplus
}  // extern "C"
#endif

#if defined(VK_VERSION_1_0)
#include "framewright_vulkan.h"
#endif

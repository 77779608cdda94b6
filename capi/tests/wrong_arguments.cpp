// Calls every function of the headers with one wrong argument at a time, and plausible values for the others. No call
// may abort or panic, a refusal must have a message, and the world must go on working.

#include "../examples/cpp_host/engine.hpp"
#include "c/check.h"

#include <cmath>
#include <limits>
#include <string_view>
#include <type_traits>
#include <utility>

// The test's runner makes this list from the headers: an OBJECT for each type that has a destroy function, a DEFAULT
// for each struct that has an fw_default_ function, and a CALL for each function that gives a status.
#if __has_include("declarations.inc")
#define DECLARATIONS "declarations.inc"
#else
// The linter has no list, and including this again adds nothing.
#define DECLARATIONS "c/check.h"
#endif

namespace {

// `Stale` differs from `Wild` only for an id, whose index it leaves in range.
enum class Value { Plausible, Zero, Stale, Wild };

// A wild count. It is past the end of all that a fixture has, and every array that is passed is this long.
constexpr size_t many = 70;

// The fixture's value of each type.
template <class T> T live{};

template <class T> constexpr FwStatus (*destroy)(T *) = nullptr;
template <class T> constexpr T (*make_default)() = nullptr;

#define OBJECT(Type, function) template <> constexpr FwStatus (*destroy<Type>)(Type *) = function;
#define DEFAULT(Type, function) template <> constexpr Type (*make_default<Type>)() = function;
#define CALL(function)
#include DECLARATIONS
#undef OBJECT
#undef DEFAULT
#undef CALL

template <class T, class = void> constexpr bool is_opaque = !std::is_void_v<T> && !std::is_function_v<T>;
template <class T> constexpr bool is_opaque<T, std::void_t<decltype(sizeof(T))>> = false;
template <class T, class = void> constexpr bool is_id = false;
template <class T> constexpr bool is_id<T, std::void_t<decltype(T::generation)>> = sizeof(T) == 8;
template <class T, class... Any> constexpr bool is_one_of = (std::is_same_v<T, Any> || ...);

template <class T> void destroy_and_forget(T *&object) {
    auto *const function = destroy<T>;
    CHECK(function != nullptr && function(std::exchange(object, nullptr)) == FW_STATUS_OK);
}

template <class Result, class... Arguments> Result do_nothing(Arguments... /*unused*/) { return Result(); }

// Where a call puts an object that it makes, and how to destroy that.
template <class T> T *made = nullptr;
void (*destroy_made)() = nullptr;

template <class T> T argument(Value value);

template <class T> T *pointer(Value value) {
    using Plain = std::remove_const_t<T>;
    if constexpr (std::is_function_v<T>) {
        return do_nothing;
    } else if constexpr (is_opaque<Plain>) {
        return live<Plain *>;
    } else if constexpr (std::is_same_v<T, const char>) {
        return value == Value::Plausible ? "a" : "\xFF";
    } else if constexpr (std::is_void_v<T>) {
        alignas(16) static unsigned char bytes[many * many * 16];
        memset(bytes, value == Value::Plausible ? 0 : 0xFF, sizeof bytes);
        return bytes;
    } else if constexpr (std::is_pointer_v<T> && destroy<std::remove_pointer_t<Plain>> != nullptr) {
        destroy_made = [] { destroy_and_forget(made<std::remove_pointer_t<Plain>>); };
        return &made<std::remove_pointer_t<Plain>>;
    } else {
        // T keeps its `const` here, so a call's input and its output are different arrays.
        static Plain array[many * many];
        for (size_t n = 0; n < many; ++n) array[n] = argument<Plain>(value);
        return array;
    }
}

template <class T> T argument(Value value) {
    T result = live<T>;
    if (value == Value::Zero) return T{};
    if constexpr (std::is_pointer_v<T>) {
        result = pointer<std::remove_pointer_t<T>>(value);
    } else if constexpr (make_default<T> != nullptr) {
        if (result.size == 0) result = make_default<T>();
        if (value != Value::Plausible) result.size = 3;
    } else if constexpr (std::is_same_v<T, FwText>) {
        result = fw_text(pointer<const char>(value));
    } else if constexpr (std::is_arithmetic_v<T>) {
        using Limits = std::numeric_limits<T>;
        if (value == Value::Plausible) return 1;
        result = Limits::has_quiet_NaN ? Limits::quiet_NaN() : Limits::max();
        if (sizeof(T) == sizeof many && Limits::is_integer) result = static_cast<T>(many);
    } else if (value != Value::Plausible) {
        if constexpr (is_id<T>) (value == Value::Stale ? result.generation : result.index) += 0x7770;
        if constexpr (std::is_enum_v<T>) result = static_cast<T>(0x7770);
        if constexpr (is_one_of<T, FwVec3, FwVec4, FwPosition, FwTransform>) memset(&result, 0xFF, sizeof result);
    }
    return result;
}

// Each name in it is "a", as each plausible string is.
constexpr std::string_view effect_text = R"(Effect(version: 1, parameters: {"a": 1.0}, emitters: [
    Emitter(name: "a", spawn: [Burst(3), Lifetime(9)], renderers: [Sprite]),
    Emitter(name: "b", spawn: [Burst(3), Lifetime(9)], renderers: [Ribbon])]))";

void populate(FwWorld *world) {
    FwPrimitiveDesc &cube = live<FwPrimitiveDesc> = fw_default_primitive_desc();
    OK(fw_mesh_add_cube(world, &cube.mesh));
    OK(fw_material_add(world, pointer<const FwMaterialDesc>(Value::Plausible), &cube.material));
    live<FwMeshId> = cube.mesh;
    live<FwMaterialId> = cube.material;
    OK(fw_primitive_add(world, &cube, &live<FwTransform>, &live<FwPrimitiveId>));
    OK(fw_view_add(world, pointer<const FwViewDesc>(Value::Plausible), &live<FwViewId>));
    OK(fw_light_add(world, pointer<const FwLightDesc>(Value::Plausible), &live<FwLightId>));
    OK(fw_texture_add(world, &live<FwTextureDesc>, &live<FwTextureId>));

    OK(fw_effect_add(world, effect_text.data(), effect_text.size(), &live<FwEffectId>));
    OK(fw_instance_spawn(world, live<FwEffectId>, pointer<const FwInstanceDesc>(Value::Plausible),
                         &live<FwInstanceId>));
    FwFxSubtypeDesc &subtype = live<FwFxSubtypeDesc> = fw_default_fx_subtype_desc();
    const std::string_view trail = R"(Effect(version: 1, arrays: {"a": Fx}, emitters: [
        Emitter(name: "a", spawn: [ForEach("a"), Burst(1)])]))";
    OK(fw_effect_add(world, trail.data(), trail.size(), &subtype.effect));
    OK(fw_fx_define(world, 1, &subtype));
    OK(fw_fx_attach(world, 2, 1, pointer<const FwFxState>(Value::Plausible), &live<FwFxId>));

    OK(fw_level_add(world, 0, &live<FwLevelId>));
    OK(fw_tick_add(world, &live<FwTickDesc>, &live<FwTickId>));
    OK(fw_timer_add(world, &live<FwTimerDesc>, &live<FwTimerId>));
    OK(fw_tickable_add(world, &live<FwTickableDesc>, &live<FwTickableId>));
}

// One of everything that needs no device. Each function gets a new one, since it may remove things.
struct Fixture {
    Fixture() {
        OK(fw_scheduler_create(pointer<const FwSchedulerDesc>(Value::Plausible), &live<FwScheduler *>));
        OK(fw_world_create(live<FwScheduler *>, pointer<const FwWorldDesc>(Value::Plausible), &live<FwWorld *>));
        populate(live<FwWorld *>);
        OK(fw_packet_create(&live<FwPacket *>));
        OK(fw_particle_geometry_create(&live<FwParticleGeometry *>));
        OK(fw_graph_create(&live<FwGraph *>));
        OK(fw_graph_add_task(live<FwGraph *>, &live<FwTaskDesc>, &live<FwTaskId>));
        OK(fw_detach(live<FwScheduler *>, &live<FwDetachedDesc>, &live<FwDetached *>));
        OK(fw_event_create(&live<FwEvent *>));
        OK(fw_event_fire(live<FwEvent *>));
        run_frame();
    }

    ~Fixture() {
        run_frame();
        destroy_and_forget(live<FwDetached *>);
        destroy_and_forget(live<FwEvent *>);
        destroy_and_forget(live<FwGraph *>);
        destroy_and_forget(live<FwParticleGeometry *>);
        destroy_and_forget(live<FwPacket *>);
        destroy_and_forget(live<FwWorld *>);
        destroy_and_forget(live<FwScheduler *>);
    }

    Fixture(const Fixture &) = delete;
    Fixture &operator=(const Fixture &) = delete;

    static void run_frame() {
        OK(fw_world_run_frame(live<FwWorld *>, 0.01, nullptr));
        OK(fw_world_write_packet(live<FwWorld *>, live<FwPacket *>));
    }
};

// Gives the descriptors that have no usable default what they lack, and makes the objects that all functions share.
void make_descriptors_and_data() {
    live<FwTransform> = fw_translation(0, 0, -5);
    live<FwVec3> = {0, 1, 0};
    live<FwVec4> = {0, 0, 0, 1};
    (live<FwSchedulerDesc> = fw_default_scheduler_desc()).workers = 1;
    (live<FwTaskDesc> = fw_default_task_desc()).run = do_nothing;
    (live<FwDetachedDesc> = fw_default_detached_desc()).run = do_nothing;
    (live<FwTickDesc> = fw_default_tick_desc()).tick = do_nothing;
    (live<FwTimerDesc> = fw_default_timer_desc()).fire = do_nothing;
    live<FwTimerDesc>.delay = 9;
    (live<FwTickableDesc> = fw_default_tickable_desc()).tick = do_nothing;
    OK(fw_effect_data_create(effect_text.data(), effect_text.size(), &live<FwEffectData *>));
    static const FwVec3 corners[] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}};
    static const uint32_t indices[] = {0, 1, 2};
    FwMeshDesc &mesh = live<FwMeshDesc> = fw_default_mesh_desc();
    mesh.vertex_count = mesh.index_count = 3;
    mesh.positions = corners;
    mesh.indices = indices;
    OK(fw_mesh_data_create(&mesh, nullptr, 0, false, &live<FwMeshData *>));
    static const uint8_t texel[4] = {};
    FwTextureDesc &texture = live<FwTextureDesc> = fw_default_texture_desc();
    texture.width = texture.height = 1;
    texture.rgba = texel;
    OK(fw_texture_data_create(&texture, false, &live<FwTextureData *>));
    FwComponentsDesc &components = live<FwComponentsDesc> = fw_default_components_desc();
    components.make = do_nothing;
    components.update = do_nothing;
    components.release = components.destroy = do_nothing;
    OK(fw_components_create(&components, &live<FwComponents *>));
}

// The backend's objects take long to make, so all functions share them. The commands are never submitted.
void make_backend(Engine &engine) {
    FwGpuDesc &gpu = live<FwGpuDesc> = fw_default_gpu_desc();
    gpu.get_instance_proc_addr = vkGetInstanceProcAddr;
    gpu.instance = engine.instance;
    gpu.physical_device = engine.physical_device;
    gpu.device = engine.device;
    OK(fw_gpu_create(&gpu, &live<FwGpu *>));
    OK(fw_renderer_create(live<FwGpu *>, pointer<const FwRendererDesc>(Value::Plausible), &live<FwRenderer *>));
    OK(fw_pipeline_builder_create(live<FwRenderer *>, &live<FwPipelineBuilder *>));
    OK(fw_residency_create(live<FwRenderer *>, &live<FwResidency *>));
    (live<FwBufferDesc> = fw_default_buffer_desc()).record_bytes = 4;
    OK(fw_buffer_create(live<FwGpu *>, &live<FwBufferDesc>, &live<FwBuffer *>));
    FwPassDesc &pass = live<FwPassDesc> = fw_default_pass_desc();
    pass.depth_format = Engine::depth_format;
    pass.no_particles = true;
    OK(fw_pass_create(live<FwRenderer *>, &pass, &live<FwPass *>));
    live<VkCommandBuffer> = engine.begin_frame(0);
    uint64_t number = 0;
    OK(fw_gpu_begin_frame(live<FwGpu *>, live<VkCommandBuffer>, &number));
    OK(fw_buffer_read(live<FwBuffer *>, live<VkCommandBuffer>, &live<FwReadback *>));
}

void destroy_data_and_backend() {
    destroy_and_forget(live<FwEffectData *>);
    destroy_and_forget(live<FwComponents *>);
    destroy_and_forget(live<FwMeshData *>);
    destroy_and_forget(live<FwTextureData *>);
    destroy_and_forget(live<FwReadback *>);
    destroy_and_forget(live<FwPass *>);
    destroy_and_forget(live<FwBuffer *>);
    destroy_and_forget(live<FwResidency *>);
    destroy_and_forget(live<FwPipelineBuilder *>);
    destroy_and_forget(live<FwRenderer *>);
    destroy_and_forget(live<FwGpu *>);
}

// Prints a line for the runner: the function, what was wrong, and the status.
void report(const char *name, std::string_view wrong, FwStatus status) {
    printf("%s %.*s %d\n", name, static_cast<int>(wrong.size()), wrong.data(), status);
    CHECK(status == FW_STATUS_OK || *fw_error_message() != 0);
    fw_set_error_message("");
    if (destroy_made != nullptr) std::exchange(destroy_made, nullptr)();
}

template <class T> constexpr std::string_view kind() {
    if (is_id<T>) return "id";
    if (std::is_enum_v<T>) return "enum";
    return std::is_pointer_v<T> && is_opaque<std::remove_pointer_t<T>> ? "object" : "other";
}

template <class... Arguments, size_t... positions>
void call(const char *name, FwStatus (*function)(Arguments...), std::index_sequence<positions...> /*unused*/) {
    report(name, "all", function(Arguments{}...));
    if (strstr(name, "_destroy") != nullptr) return;
    const Fixture fixture;
    if ((std::is_same_v<Arguments, FwRenderer *> || ...)) {
        OK(fw_renderer_prepare(live<FwRenderer *>, live<VkCommandBuffer>, live<FwPacket *>, nullptr));
        (live<FwDrawDesc> = fw_default_draw_desc()).view = live<FwViewId>;
    }
    const std::array<std::string_view, sizeof...(Arguments)> kinds{kind<Arguments>()...};
    for (size_t wrong = 0; wrong < kinds.size(); ++wrong) {
        for (const Value value : {Value::Wild, Value::Stale, Value::Zero}) {
            // Null is the only wrong object that a host may pass.
            if (kinds[wrong] == "object" && value != Value::Zero) continue;
            const FwStatus status = function(argument<Arguments>(positions == wrong ? value : Value::Plausible)...);
            report(name, value == Value::Zero ? "zero" : kinds[wrong], status);
        }
    }
    report(name, "plausible", function(argument<Arguments>(Value::Plausible)...));
}

template <class... Arguments> void call(const char *name, FwStatus (*function)(Arguments...)) {
    call(name, function, std::index_sequence_for<Arguments...>());
}

} // namespace

int main() {
    Engine engine;
    make_descriptors_and_data();
    make_backend(engine);
#define OBJECT(Type, function)
#define DEFAULT(Type, function)
#define CALL(function) call(#function, function);
#include DECLARATIONS
    destroy_data_and_backend();
}

// A thin C++17 layer over framewright.h: owners for its objects, spans for its arrays, and lambdas for its callbacks.
//
// It wraps only what C makes awkward. An owner converts to its pointer, so every other fw_ function takes it as it is.
// Nothing here needs exceptions or RTTI, and a lambda that throws ends the program. For the owners of the Vulkan
// backend, include this after <vulkan/vulkan.h> or include framewright_vulkan.hpp.

#pragma once

#include "framewright.h"

#include <cstring>
#include <initializer_list>
#include <iterator>
#include <string_view>
#include <type_traits>
#include <utility>

namespace fw {

// Destroys an object when it goes out of scope: `fw::Packet packet; fw_packet_create(packet.put());`
// If the object is then in use, by another thread or by a call further up the stack, it is leaked.
template <class T, FwStatus (*Destroy)(T *)> class Owner {
public:
    Owner() noexcept = default;
    explicit Owner(T *taken) noexcept : object(taken) {}
    Owner(Owner &&other) noexcept : object(other.release()) {}
    Owner &operator=(Owner &&other) noexcept {
        reset(other.release());
        return *this;
    }
    ~Owner() { reset(); }

    operator T *() const noexcept { return object; }
    T *get() const noexcept { return object; }
    [[nodiscard]] T *release() noexcept { return std::exchange(object, nullptr); }
    void reset(T *taken = nullptr) noexcept { Destroy(std::exchange(object, taken)); }
    // Destroys what it holds, and gives the place for a function's result.
    T **put() noexcept {
        reset();
        return &object;
    }

private:
    T *object = nullptr;
};

using Scheduler = Owner<FwScheduler, fw_scheduler_destroy>;
using Graph = Owner<FwGraph, fw_graph_destroy>;
using Event = Owner<FwEvent, fw_event_destroy>;
using Thread = Owner<FwThread, fw_thread_destroy>;
using Detached = Owner<FwDetached, fw_detached_destroy>;
using World = Owner<FwWorld, fw_world_destroy>;
using Packet = Owner<FwPacket, fw_packet_destroy>;
using ParticleGeometry = Owner<FwParticleGeometry, fw_particle_geometry_destroy>;
using Components = Owner<FwComponents, fw_components_destroy>;
using MeshData = Owner<FwMeshData, fw_mesh_data_destroy>;
using TextureData = Owner<FwTextureData, fw_texture_data_destroy>;
using EffectData = Owner<FwEffectData, fw_effect_data_destroy>;

// Values that lie side by side: an array, a vector, a std::span, or a list in braces. Use it only for arguments, since
// such a list lasts no longer than its statement.
template <class T> class Span {
public:
    Span() noexcept = default;
    Span(const T *values, size_t length) noexcept : first(values), count(length) {}
    Span(std::initializer_list<T> values) noexcept : Span(values.begin(), values.size()) {}
    template <class Range,
              class = std::enable_if_t<std::is_same_v<decltype(*std::data(std::declval<const Range &>())), const T &> ||
                                       std::is_same_v<decltype(*std::data(std::declval<const Range &>())), T &>>>
    Span(const Range &values) noexcept : Span(std::data(values), std::size(values)) {}

    const T *data() const noexcept { return first; }
    size_t size() const noexcept { return count; }

private:
    const T *first = nullptr;
    size_t count = 0;
};

// What is in here may change in any release.
namespace detail {

template <class T, class = void> struct HasSize : std::false_type {};
template <class T> struct HasSize<T, std::void_t<decltype(std::declval<T &>().size = 0U)>> : std::true_type {};

// Calls a lambda that `user` points at.
template <class Work, class... Arguments> void call(Arguments... arguments, void *user) noexcept {
    (*static_cast<Work *>(user))(arguments...);
}

// Gives a description a copy of a lambda. One that fits into the `user` pointer itself takes no allocation.
template <class Desc, class Given, class... Arguments> auto adopt(Desc &desc, Given &&given) {
    using Work = std::decay_t<Given>;
    if constexpr (sizeof(Work) <= sizeof desc.user && std::is_trivially_copyable_v<Work> &&
                  std::is_invocable_v<const Work &, Arguments...>) {
        const Work work(std::forward<Given>(given));
        desc.user = nullptr;
        desc.release = nullptr;
        if constexpr (!std::is_empty_v<Work>) std::memcpy(static_cast<void *>(&desc.user), &work, sizeof work);
        return +[](Arguments... arguments, void *user) noexcept {
            alignas(Work) unsigned char bytes[sizeof(Work)];
            std::memcpy(bytes, static_cast<const void *>(&user), sizeof bytes);
            (*reinterpret_cast<const Work *>(bytes))(arguments...);
        };
    } else {
        desc.user = new Work(std::forward<Given>(given));
        desc.release = [](void *user) noexcept { delete static_cast<Work *>(user); };
        return &call<Work, Arguments...>;
    }
}

inline FwStatus refuse(const char *message) noexcept {
    fw_set_error_message(message);
    return FW_STATUS_INVALID;
}

inline FwStatus lengths_differ() noexcept { return refuse("the spans differ in length"); }

inline bool has_callback(const FwTaskDesc &desc) noexcept { return desc.run != nullptr; }
inline bool has_callback(const FwDetachedDesc &desc) noexcept { return desc.run != nullptr; }
inline bool has_callback(const FwTickDesc &desc) noexcept { return desc.tick || desc.run || desc.finalize; }
inline bool has_callback(const FwTimerDesc &desc) noexcept { return desc.fire != nullptr; }
inline bool has_callback(const FwTickableDesc &desc) noexcept { return desc.tick != nullptr; }

// Whether `adopt` may take a description's `user`. The library releases nothing after a bad size, so that is checked
// before the lambda is copied.
template <class Desc> bool can_adopt(const Desc &desc) noexcept {
    return desc.size == sizeof desc && desc.release == nullptr && !has_callback(desc);
}

inline FwStatus cannot_adopt() noexcept {
    return refuse(
        "a description that goes with a lambda must start from its fw_default_ function, and have no callback");
}

} // namespace detail

inline std::string_view view(FwText text) noexcept { return {text.chars, text.length}; }

// Fills a vector from a function that lists things: `fw::list(events, fw_effects_events, world)`. It allocates only
// when the vector's capacity is too small, and leaves it empty after a failure.
template <class Vector, class Function, class... Arguments>
FwStatus list(Vector &items, Function function, const Arguments &...arguments) {
    for (size_t count = items.size();;) {
        items.resize(count);
        if constexpr (detail::HasSize<typename Vector::value_type>::value) {
            if (count > 0) items[0].size = sizeof items[0];
        }
        const FwStatus status = function(arguments..., items.data(), items.size(), &count);
        if (status != FW_STATUS_OK) count = 0;
        if (count <= items.size()) {
            items.resize(count);
            return status;
        }
    }
}

// The same for a string, from a function that writes a text: `fw::text(schedule, fw_ticks_explain, world)`.
template <class String, class Function, class... Arguments>
FwStatus text(String &string, Function function, const Arguments &...arguments) {
    for (size_t length = string.size();;) {
        string.resize(length + 1);
        const FwStatus status = function(arguments..., &string[0], string.size(), &length);
        if (status != FW_STATUS_OK) length = 0;
        if (length < string.size()) {
            string.resize(length);
            return status;
        }
    }
}

inline FwStatus set_transforms(FwWorld *world, Span<FwPrimitiveId> primitives, Span<FwTransform> transforms) noexcept {
    if (primitives.size() != transforms.size()) return detail::lengths_differ();
    return fw_primitive_set_transforms(world, primitives.data(), transforms.data(), primitives.size());
}

inline FwStatus set_positions(FwWorld *world, Span<FwPrimitiveId> primitives, Span<FwPosition> positions) noexcept {
    if (primitives.size() != positions.size()) return detail::lengths_differ();
    return fw_primitive_set_positions(world, primitives.data(), positions.data(), primitives.size());
}

inline FwStatus set_instances(FwWorld *world, FwPrimitiveId primitive, Span<FwMeshInstance> instances) noexcept {
    return fw_primitive_set_instances(world, primitive, instances.data(), instances.size());
}

inline FwStatus update_fx(FwWorld *world, Span<FwFxId> fx, Span<FwFxState> states) noexcept {
    if (fx.size() != states.size()) return detail::lengths_differ();
    return fw_fx_update(world, fx.data(), states.data(), fx.size());
}

inline FwStatus expand_particles(FwPacket *packet, FwViewId view, Span<FwParticleExtra> extras,
                                 FwParticleGeometry *geometry) noexcept {
    return fw_packet_expand_particles(packet, view, extras.data(), extras.size(), geometry);
}

// A task's description, to be made within the call that takes it: `fw::Task("skin").after({pose}).writes({&mesh})`.
struct Task {
    FwTaskDesc desc = fw_default_task_desc();

    Task(const char *name) noexcept { desc.name = name; }
    Task &after(Span<FwTaskId> tasks) noexcept {
        desc.after = tasks.data();
        desc.after_count = tasks.size();
        return *this;
    }
    Task &reads(Span<const void *> data) noexcept {
        desc.reads = data.data();
        desc.read_count = data.size();
        return *this;
    }
    Task &writes(Span<const void *> data) noexcept {
        desc.writes = data.data();
        desc.write_count = data.size();
        return *this;
    }
    Task &kind(FwTaskKind value) noexcept {
        desc.kind = value;
        return *this;
    }
    Task &priority(FwPriority value) noexcept {
        desc.priority = value;
        return *this;
    }
    Task &thread(FwThread *value) noexcept {
        desc.thread = value;
        return *this;
    }
    Task &spawns() noexcept {
        desc.spawns = true;
        return *this;
    }
};

// The functions from here to `add_concurrent_tick` keep a copy of the lambda, and destroy it when it is no longer
// needed. The copy is allocated with `new`, unless it fits in a pointer, is trivially copyable and is not `mutable`, as
// with one capture by reference or a std::ref. They take over the description's `user`, so they refuse a description
// that has a callback already, and do not call its `release`.

// `work()`
template <class Work> FwStatus add_task(FwGraph *graph, Task task, Work &&work, FwTaskId *id = nullptr) {
    if (!detail::can_adopt(task.desc)) return detail::cannot_adopt();
    task.desc.run = detail::adopt<FwTaskDesc, Work>(task.desc, std::forward<Work>(work));
    return fw_graph_add_task(graph, &task.desc, id);
}

// `work()`, in the calling task's scope.
template <class Work> FwStatus spawn(Task task, Work &&work, FwTaskId *id = nullptr) {
    if (!detail::can_adopt(task.desc)) return detail::cannot_adopt();
    task.desc.run = detail::adopt<FwTaskDesc, Work>(task.desc, std::forward<Work>(work));
    return fw_scope_spawn(&task.desc, id);
}

// `work(const FwDetachedContext *)`
template <class Work>
FwStatus detach(FwScheduler *scheduler, FwDetachedDesc desc, Work &&work, FwDetached **detached = nullptr) {
    if (!detail::can_adopt(desc)) return detail::cannot_adopt();
    desc.run = detail::adopt<FwDetachedDesc, Work, const FwDetachedContext *>(desc, std::forward<Work>(work));
    return fw_detach(scheduler, &desc, detached);
}

// `work(FwWorld *, float dt)`, here and in the next two.
template <class Work> FwStatus add_tick(FwWorld *world, FwTickDesc desc, Work &&work, FwTickId *id = nullptr) {
    if (!detail::can_adopt(desc)) return detail::cannot_adopt();
    desc.tick = detail::adopt<FwTickDesc, Work, FwWorld *, float>(desc, std::forward<Work>(work));
    return fw_tick_add(world, &desc, id);
}

template <class Work> FwStatus add_timer(FwWorld *world, FwTimerDesc desc, Work &&work, FwTimerId *id = nullptr) {
    if (!detail::can_adopt(desc)) return detail::cannot_adopt();
    desc.fire = detail::adopt<FwTimerDesc, Work, FwWorld *, float>(desc, std::forward<Work>(work));
    return fw_timer_add(world, &desc, id);
}

template <class Work>
FwStatus add_tickable(FwWorld *world, FwTickableDesc desc, Work &&work, FwTickableId *id = nullptr) {
    if (!detail::can_adopt(desc)) return detail::cannot_adopt();
    desc.tick = detail::adopt<FwTickableDesc, Work, FwWorld *, float>(desc, std::forward<Work>(work));
    return fw_tickable_add(world, &desc, id);
}

// In each of the tick's turns, `tick(FwWorld *, float dt)` runs on the game thread, then `run(float dt)` on any thread,
// and then `finalize(FwWorld *, float dt)` on the game thread. Their copies are always allocated.
template <class Tick, class Run, class Finalize>
FwStatus add_concurrent_tick(FwWorld *world, FwTickDesc desc, Tick tick, Run run, Finalize finalize,
                             FwTickId *id = nullptr) {
    if (!detail::can_adopt(desc)) return detail::cannot_adopt();
    struct Stages {
        Tick tick;
        Run run;
        Finalize finalize;
    };
    desc.user = new Stages{std::move(tick), std::move(run), std::move(finalize)};
    desc.tick = [](FwWorld *of, float dt, void *user) noexcept { static_cast<Stages *>(user)->tick(of, dt); };
    desc.run = [](float dt, void *user) noexcept { static_cast<Stages *>(user)->run(dt); };
    desc.finalize = [](FwWorld *of, float dt, void *user) noexcept { static_cast<Stages *>(user)->finalize(of, dt); };
    desc.release = [](void *user) noexcept { delete static_cast<Stages *>(user); };
    return fw_tick_add(world, &desc, id);
}

inline FwStatus wait(Span<FwTaskId> tasks) noexcept { return fw_scope_wait(tasks.data(), tasks.size()); }

// The rest are done with the lambda when they return, and never allocate.

// `body()`, which may spawn and wait. Its own locals end before the tasks that it has not waited for.
template <class Body> FwStatus scope(FwScheduler *scheduler, Body body) noexcept {
    return fw_scope_run(scheduler, detail::call<Body>, &body);
}

// `body(size_t begin, size_t end)`, on many threads at once.
template <class Body> FwStatus parallel_for(FwScheduler *scheduler, size_t count, size_t grain, Body body) noexcept {
    return fw_parallel_for(scheduler, count, grain, detail::call<const Body, size_t, size_t>, &body);
}

// `body()`, whose time goes into the trace.
template <class Body> FwStatus zone(FwScheduler *scheduler, const char *name, Body body) noexcept {
    return fw_trace_zone(scheduler, name, detail::call<Body>, &body);
}

} // namespace fw

#if defined(VK_VERSION_1_0)
#include "framewright_vulkan.hpp"
#endif

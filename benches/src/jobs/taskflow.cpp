// The jobs suite's workloads on Taskflow. Frames run on one of the executor's own workers, with
// `corun`, so that no time goes on waking a blocked caller.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <taskflow/taskflow.hpp>

namespace {

// Mirrors `Workload` in taskflow.rs.
struct Workload {
    const std::uint32_t* starts;
    const std::uint32_t* prerequisites;
    std::uint32_t tasks;
    void (*call)(const void*, std::uint32_t);  // Null for an empty body.
    const void* body;

    [[nodiscard]] std::span<const std::uint32_t> needs(std::uint32_t task) const {
        return {prerequisites + starts[task], prerequisites + starts[task + 1]};
    }

    [[nodiscard]] auto closure(std::uint32_t task) const {
        return [this, task] {
            if (call != nullptr) {
                call(body, task);
            }
        };
    }
};

void build(tf::Taskflow& flow, std::vector<tf::Task>& tasks, const Workload& workload) {
    flow.clear();
    tasks.clear();
    for (std::uint32_t task = 0; task < workload.tasks; ++task) {
        tasks.push_back(flow.emplace(workload.closure(task)));
        for (const std::uint32_t need : workload.needs(task)) {
            tasks.back().succeed(tasks[need]);
        }
    }
}

void spawn(tf::Executor& executor, std::vector<tf::AsyncTask>& tasks, const Workload& workload) {
    for (std::uint32_t task = 0; task < workload.tasks; ++task) {
        const auto needs = workload.needs(task);
        const auto closure = workload.closure(task);
        // By reference, since copying a handle changes its reference count.
        switch (needs.size()) {
        case 0:
            tasks.push_back(executor.silent_dependent_async(closure));
            break;
        case 1:
            tasks.push_back(executor.silent_dependent_async(closure, tasks[needs[0]]));
            break;
        case 2:
            tasks.push_back(executor.silent_dependent_async(closure, tasks[needs[0]], tasks[needs[1]]));
            break;
        default:
            tasks.push_back(
                executor.silent_dependent_async(closure, tasks[needs[0]], tasks[needs[1]], tasks[needs[2]]));
        }
    }
    std::size_t done = 0;
    executor.corun_until([&] {
        while (done < tasks.size() && tasks[done].is_done()) {
            ++done;
        }
        return done == tasks.size();
    });
    tasks.clear();
}

}  // namespace

extern "C" void* taskflow_new(std::size_t threads) { return new tf::Executor(threads); }

extern "C" void taskflow_delete(void* executor) { delete static_cast<tf::Executor*>(executor); }

// Runs one frame to warm up and then `frames`, and returns the seconds that those took. `way` is 0
// to rerun, 1 to record and 2 to spawn.
extern "C" double taskflow_time(void* handle, const void* description, std::uint32_t way, std::uint32_t frames) {
    auto& executor = *static_cast<tf::Executor*>(handle);
    const auto& workload = *static_cast<const Workload*>(description);
    const auto timed = [&] {
        tf::Taskflow flow;
        std::vector<tf::Task> tasks;
        std::vector<tf::AsyncTask> spawned;
        if (way == 0) {
            build(flow, tasks, workload);
        }
        const auto frame = [&] {
            if (way == 2) {
                spawn(executor, spawned, workload);
                return;
            }
            if (way == 1) {
                build(flow, tasks, workload);
            }
            executor.corun(flow);
        };
        frame();
        const auto start = std::chrono::steady_clock::now();
        for (std::uint32_t count = 0; count < frames; ++count) {
            frame();
        }
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
    const double seconds = executor.async(timed).get();
    executor.wait_for_all();
    return seconds;
}

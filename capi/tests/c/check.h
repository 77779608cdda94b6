// What the tests of the C interface share.
#pragma once

#include <framewright.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void check_at(bool holds, const char *file, int line, const char *what) {
    if (holds) return;
    fprintf(stderr, "%s:%d: %s (the last error: %s)\n", file, line, what, fw_error_message());
    exit(1);
}

#define CHECK(condition) check_at((condition), __FILE__, __LINE__, #condition)
#define OK(call) CHECK((call) == FW_STATUS_OK)
// The call gives this status, and a message with these words.
#define FAILS(call, status, words) CHECK((call) == FW_STATUS_##status && strstr(fw_error_message(), words))

static inline bool is_text(FwText text, const char *expected) {
    return text.length == strlen(expected) && memcmp(text.chars, expected, text.length) == 0;
}

// Each test gets a new scheduler with one worker, and an empty world on it.
typedef void Test(FwScheduler *scheduler, FwWorld *world);

void run(const char *name, Test *test);
#define RUN(test) run(#test, test)

// Adds one to an int.
void count(void *counter);

// How often the library has allocated.
long allocations(void);

void test_jobs(void);
void test_scopes(void);
void test_effect_data(void);
void test_steady(void);
void test_background(void);
void test_ticks(void);
void test_scene(void);
void test_packets(void);
void test_particles(void);
void test_geometry(void);
void test_settings(void);
void test_effects(void);
void test_diagnostics(void);
void test_instance_control(void);
void test_fx(void);

#pragma once

#include <framewright.hpp>

#include <stdexcept>

inline void check(FwStatus status) {
    if (status != FW_STATUS_OK) throw std::runtime_error(fw_error_message());
}

inline void require(bool holds, const char *failure) {
    if (!holds) throw std::runtime_error(failure);
}

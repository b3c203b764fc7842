// The phases of a run: their times for --stats, and a line on the terminal while one takes long.
#pragma once

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <future>
#include <iomanip>
#include <iostream>
#include <vector>

/// Times the phases of one run. If the standard error is a terminal, it shows there what is going on.
class Phases {
 public:
  /// Runs `action()` as the phase `name`, and returns its result.
  template <class Action>
  auto run(const char* name, Action action) {
    const Phase phase(*this, name);
    return action();
  }
  /// Says how much of the present phase is done.
  void advance(std::int64_t done, std::int64_t total) { percent_ = total > 0 ? 100 * done / total : 100; }

  /// Prints the time of each phase.
  void print(std::ostream& out) const {
    const auto row = [&](const char* name, Clock::duration time) {
      out << std::left << std::setw(22) << name << std::right << std::setw(12) << std::fixed << std::setprecision(1)
          << std::chrono::duration<double, std::milli>(time).count() << " ms\n";
    };
    for (const auto& [name, time] : times_) row(name, time);
    row("in all", Clock::now() - start_);
  }

 private:
  using Clock = std::chrono::steady_clock;

  class Phase {
   public:
    Phase(Phases& all, const char* name) : all_(all), name_(name) {
      all.percent_ = -1;
      if (isatty(STDERR_FILENO) != 0) display_ = std::async([this, ended = end_.get_future()] { show(ended); });
    }
    Phase(const Phase&) = delete;
    Phase& operator=(const Phase&) = delete;
    ~Phase() {
      all_.times_.emplace_back(name_, Clock::now() - start_);
      if (display_.valid()) end_.set_value();
    }

   private:
    void show(const std::future<void>& ended) const {
      constexpr auto patience = std::chrono::milliseconds(500);
      constexpr std::string_view clear_line = "\r\x1b[K";
      bool is_shown = false;
      while (ended.wait_for(patience / 5) == std::future_status::timeout) {
        const Clock::duration so_far = Clock::now() - all_.start_;
        if (so_far < patience) continue;
        std::cerr << clear_line << name_ << ", " << so_far / std::chrono::seconds(1) << " s";
        if (all_.percent_ >= 0) std::cerr << ", " << all_.percent_ << '%';
        // What the phase itself prints then covers the line.
        std::cerr << '\r';
        is_shown = true;
      }
      if (is_shown) std::cerr << clear_line;
    }

    Phases& all_;
    const char* name_;
    Clock::time_point start_ = Clock::now();
    std::promise<void> end_;
    std::future<void> display_;
  };

  Clock::time_point start_ = Clock::now();
  std::vector<std::pair<const char*, Clock::duration>> times_;
  std::atomic<std::int64_t> percent_ = -1;
};

// The flags of an example program, its --help, and a `main` that turns errors into messages.
#pragma once

#include <functional>
#include <fuse/fuse.hpp>
#include <memory>
#include <string>
#include <vector>

namespace examples {

/// Throws if anything that was printed could not be written.
void check_standard_output();

/// The flags of one program. Each flag writes to a variable, which must outlive `run`, and whose first value
/// is the flag's default. CLI11 does the parsing. It is slow to compile, so only command_line.cpp includes
/// it.
class CommandLine {
 public:
  using TextHandler = std::function<void(const std::string&)>;

  CommandLine(const std::string& program, const std::string& summary);
  CommandLine(const CommandLine&) = delete;
  CommandLine& operator=(const CommandLine&) = delete;
  ~CommandLine();

  void add_whole_number(const std::string& name, int& value, const std::string& help, int least = 1);
  void add_real(const std::string& name, double& value, const std::string& help);
  void add_switch(const std::string& name, bool& value, const std::string& help);

  /// Calls `take` with the text after the flag, each time that it is given.
  void add_text(const std::string& name, const std::string& placeholder, const std::string& help,
                const TextHandler& take);
  void add_text(const std::string& name, const std::string& placeholder, std::string& value,
                const std::string& help);

  /// Adds an argument that is not a flag. Such arguments are filled in the order in which they were added. If
  /// one is left out, its variable keeps its value.
  void add_positional(const std::string& name, std::string& value, const std::string& help);

  /// Adds a flag that takes one of `choices`. If `value` is empty, the help shows no default, so that `help`
  /// can explain it.
  void add_choice(const std::string& name, std::string& value, const std::vector<std::string>& choices,
                  const std::string& help);

  /// Adds a flag that stands for several others. `arguments` lists each of those flags, followed by its
  /// value. If the user also gives one of them, the user's value wins.
  void add_shortcut(const std::string& name, const std::vector<std::string>& arguments,
                    const std::string& help);

  /// Adds the flag --device. `device()` gives the device that it chose.
  void add_device();

  /// Whether a flag was given, by itself or through a shortcut.
  [[nodiscard]] bool given(const std::string& name) const;
  [[nodiscard]] bool wants_gpu() const { return device_.empty() ? fuse::gpu_count() > 0 : device_ == "cuda"; }
  [[nodiscard]] fuse::Device device() const { return wants_gpu() ? fuse::gpu() : fuse::cpu(); }

  /// Reads the arguments, calls `body`, and returns the exit status. That is 0 if `body` gives true, 1 if it
  /// gives false, and 2 after an error. The error's message goes to `print_error`, or else to standard error.
  [[nodiscard]] int run(int count, char** arguments, const std::function<bool()>& body,
                        const TextHandler& print_error = {});

 private:
  struct Parser;

  std::unique_ptr<Parser> parser_;
  std::string device_;
};

}  // namespace examples

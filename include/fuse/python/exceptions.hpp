// The exceptions that Python gets.
#pragma once

#include <nanobind/nanobind.h>

#include <initializer_list>
#include <string>
#include <string_view>

#include <fuse/core/error.hpp>

namespace fuse::detail::binding {

namespace nb = nanobind;

/// Names an argument at the start of a message, as Python's own functions do.
struct Subject {
  std::string words;

  Subject(const std::string& function, const std::string& argument)
      : words(text({function, "(): '", argument, "' "})) {}

  [[noreturn]] void wrong_type(std::initializer_list<Fragment> cause) const {
    throw nb::type_error((words + text(cause)).c_str());
  }

  [[noreturn]] void wrong_value(std::initializer_list<Fragment> cause) const {
    throw nb::value_error((words + text(cause)).c_str());
  }

  /// Calls `ask`, which runs the code of the array's own library, and adds the name to what that raises.
  template <class Ask>
  auto ask_library(const Ask& ask) const {
    try {
      return ask();
    } catch (nb::python_error& error) {
      if (!error.matches(PyExc_Exception)) throw;
      nb::raise_from(error, PyExc_ValueError, "%scannot be shared through DLPack: %s", words.c_str(),
                     nb::str(error.value()).c_str());
    }
  }
};

/// nanobind's name for what it converts to a `T`. Its own text has "@argument@result@" where the two differ,
/// and
/// "%" for a class that a module defines.
template <class T>
std::string python_name_of() {
  std::string name;
  int marks = 0;
  for (const char letter : std::string_view(nb::detail::make_caster<T>::Name.text)) {
    if (letter == '@') {
      marks = (marks + 1) % 3;
    } else if (marks != 2) {
      name += letter == '%' ? std::string("<a class of the module>") : std::string(1, letter);
    }
  }
  return name;
}

/// The classes `Error` and `KernelError` of one module. nanobind's translators would serve every module of
/// the process, so that one module would raise the classes of another.
class ExceptionClasses {
 public:
  explicit ExceptionClasses(const nb::module_& extension)
      : error_(find_or_add(extension, "Error", PyExc_RuntimeError)),
        kernel_error_(find_or_add(extension, "KernelError", error_)) {}

  [[noreturn]] void raise(const Error& error) const { raise(error_(error.what())); }

  [[noreturn]] void raise(const KernelError& error) const {
    const nb::object raised = kernel_error_(error.what());
    raised.attr("column") = error.column();
    raised.attr("level") = error.level() < 0 ? nb::none() : nb::cast(error.level());
    raise(raised);
  }

 private:
  static nb::object find_or_add(const nb::module_& extension, const char* name, nb::handle base) {
    if (!nb::hasattr(extension, name)) {
      const std::string whole = text({nb::str(extension.attr("__name__")).c_str(), ".", name});
      const nb::object added = nb::steal(PyErr_NewException(whole.c_str(), base.ptr(), nullptr));
      if (!added.is_valid()) throw nb::python_error();
      extension.attr(name) = added;
    }
    return extension.attr(name);
  }

  [[noreturn]] static void raise(const nb::object& exception) {
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
    throw nb::python_error();
  }

  nb::object error_;
  nb::object kernel_error_;
};

}  // namespace fuse::detail::binding

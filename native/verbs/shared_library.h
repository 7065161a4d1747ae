// A library that is loaded at run time, and never unloaded.
#pragma once

#include <dlfcn.h>

#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

namespace verbslab {

class SharedLibrary {
 public:
  // Loads what the environment variable names, or else the first of `names` that is there. `what` is such as
  // "a verbs library". Throws std::runtime_error.
  SharedLibrary(const char* what, const char* variable, std::vector<std::string> names) : what_(what) {
    if (const char* named = std::getenv(variable); named && *named) names = {named};
    std::string first_error;
    for (const std::string& name : names) {
      path_ = name;
      if ((handle_ = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL))) return;
      if (first_error.empty()) first_error = dlerror();
    }
    throw std::runtime_error(first_error);
  }

  template <typename Function>
  void optional(Function*& entry, const char* symbol) const {
    entry = reinterpret_cast<Function*>(dlsym(handle_, symbol));
  }

  template <typename Function>
  void required(Function*& entry, const char* symbol) const {
    optional(entry, symbol);
    if (!entry) throw std::runtime_error(path_ + " is not " + what_ + ": it has no " + symbol);
  }

 private:
  std::string what_, path_;
  void* handle_ = nullptr;
};

}  // namespace verbslab

#include "os/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>

namespace gpucheck::os {

SharedLibrary::SharedLibrary(const std::string& name)
    : handle_(::dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL)), path_(name) {
  if (handle_ == nullptr) throw LoadError(::dlerror());
  const link_map* map = nullptr;
  if (::dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0) path_ = map->l_name;
}

void* SharedLibrary::address_of(const char* symbol) const { return ::dlsym(handle_, symbol); }

void search_for_dlls_in(const std::string& /*folder*/) {}

}  // namespace gpucheck::os

// Reading arguments, building results, and doing slow calls off the event loop.
#pragma once

#include <napi.h>

#include <cerrno>
#include <cstring>
#include <functional>
#include <initializer_list>
#include <string>
#include <system_error>
#include <type_traits>
#include <vector>

namespace verbslab::js {

// An absent field reads as 0, false or empty.
class Fields {
 public:
  explicit Fields(Napi::Value value) : object_(value.ToObject()) {}

  bool has(const char* name) const { return !object_.Get(name).IsUndefined(); }
  Napi::Value operator[](const char* name) const { return object_.Get(name); }
  double real(const char* name) const {
    return has(name) ? (*this)[name].As<Napi::Number>().DoubleValue() : 0;
  }
  uint64_t whole(const char* name) const {
    return has(name) ? (*this)[name].As<Napi::Number>().Int64Value() : 0;
  }
  bool flag(const char* name) const { return (*this)[name].ToBoolean(); }
  std::string text(const char* name) const {
    return has(name) ? (*this)[name].As<Napi::String>().Utf8Value() : "";
  }

  void bytes(const char* name, uint8_t* out, size_t length) const {
    const auto array = (*this)[name].As<Napi::Uint8Array>();
    if (array.ByteLength() != length)
      throw Napi::RangeError::New(object_.Env(), std::string(name) + ": wrong length");
    std::memcpy(out, array.Data(), length);
  }

 private:
  Napi::Object object_;
};

template <typename Read>
auto list(Napi::Value value, Read read) {
  std::vector<decltype(read(value))> items;
  if (value.IsUndefined()) return items;
  const auto array = value.As<Napi::Array>();
  items.reserve(array.Length());
  for (uint32_t i = 0; i < array.Length(); i++) {
    const Napi::HandleScope scope(value.Env());
    items.push_back(read(array.Get(i)));
  }
  return items;
}

template <typename Number>
std::vector<Number> numbers(Napi::Value value) {
  return list(value,
              [](Napi::Value item) { return static_cast<Number>(item.As<Napi::Number>().Int64Value()); });
}

// One property of a result: a number, a boolean, a string or a ready value.
struct Property {
  template <typename Value>
  Property(const char* key, const Value& value)
      : name(key), make([&value](Napi::Env env) -> Napi::Value {
          if constexpr (std::is_enum_v<Value>) {
            return Napi::Value::From(env, static_cast<int>(value));
          } else {
            return Napi::Value::From(env, value);
          }
        }) {}

  const char* name;
  std::function<Napi::Value(Napi::Env)> make;
};

inline Napi::Object object(Napi::Env env, std::initializer_list<Property> properties) {
  auto result = Napi::Object::New(env);
  for (const Property& property : properties) result.Set(property.name, property.make(env));
  return result;
}

template <typename Items, typename Convert>
Napi::Array array(Napi::Env env, const Items& items, Convert convert) {
  auto result = Napi::Array::New(env, items.size());
  uint32_t index = 0;
  for (const auto& item : items) result.Set(index++, convert(item));
  return result;
}

template <typename Items>
Napi::Array array(Napi::Env env, const Items& items) {
  return array(env, items, [](const auto& item) { return item; });
}

// A failed verbs call. `item` is its place in the bulk request.
struct CallError : std::system_error {
  CallError(const char* call, int error, size_t failed_item = 0)
      : std::system_error(error, std::generic_category(), call), item(failed_item) {}
  size_t item;
};

template <typename Pointer>
Pointer* made(Pointer* result, const char* call, size_t item = 0) {
  if (!result) throw CallError(call, errno ? errno : EIO, item);
  return result;
}

// Some providers return -1 and set errno, where the manual promises the errno itself.
inline void succeeded(int status, const char* call, size_t item = 0) {
  if (status != 0) throw CallError(call, status > 0 ? status : errno, item);
}

// Runs `work` on a pool thread, and resolves to what `convert` makes of its result. A system error
// rejects with `errno` and `item` properties.
template <typename Work, typename Convert>
Napi::Promise later(Napi::Env env, Work work, Convert convert) {
  class Worker : public Napi::AsyncWorker {
   public:
    Worker(Napi::Env env, Work work, Convert convert)
        : AsyncWorker(env), deferred(env), work_(std::move(work)), convert_(std::move(convert)) {}

    void Execute() override {
      try {
        result_ = work_();
      } catch (const std::system_error& error) {
        errno_ = error.code().value();
        if (const auto* call = dynamic_cast<const CallError*>(&error)) item_ = call->item;
        SetError(error.what());
      } catch (const std::exception& error) {
        SetError(error.what());
      }
    }
    void OnOK() override { deferred.Resolve(convert_(Env(), result_)); }
    void OnError(const Napi::Error& error) override {
      if (errno_ != 0) {
        error.Value().Set("errno", errno_);
        error.Value().Set("item", item_);
      }
      deferred.Reject(error.Value());
    }

    Napi::Promise::Deferred deferred;

   private:
    Work work_;
    Convert convert_;
    std::invoke_result_t<Work> result_{};
    int errno_ = 0;
    size_t item_ = 0;
  };
  auto* worker = new Worker(env, std::move(work), std::move(convert));
  worker->Queue();
  return worker->deferred.Promise();
}

template <typename Work>
Napi::Promise later(Napi::Env env, Work work) {
  auto finish = [work = std::move(work)]() mutable { return work(), true; };
  return later(env, std::move(finish), [](Napi::Env env, bool) { return env.Undefined(); });
}

// Adds a method that turns C++ exceptions into JavaScript ones.
template <typename Method>
void define(Napi::Object target, const char* name, Method method) {
  const auto guarded = [method](const Napi::CallbackInfo& call) -> Napi::Value {
    try {
      return method(call);
    } catch (const Napi::Error&) {
      throw;
    } catch (const std::exception& error) {
      throw Napi::Error::New(call.Env(), error.what());
    }
  };
  target.Set(name, Napi::Function::New(target.Env(), guarded, name));
}

}  // namespace verbslab::js

// What `ethtool -S` shows, and how often a link lost its carrier. sysfs lacks the first, and may show another
// network namespace's second. Forking a process that has registered memory is unsafe.
#include "bindings/interface_statistics.h"

#include <linux/ethtool.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "bindings/js.h"
#include "tcp/descriptor.h"

namespace verbslab {
namespace {

// Each request is a header followed by room for its answer, in words so that both are aligned.
using Request = std::vector<uint64_t>;

struct Statistics {
  uint32_t count = 0;
  Request names;
  Request values;
};

template <typename Header>
Request request(const Header& header, size_t answer_bytes) {
  Request words((sizeof header + answer_bytes) / sizeof(uint64_t) + 1);
  std::memcpy(words.data(), &header, sizeof header);
  return words;
}

template <typename Header>
const Header& header_of(const Request& words) {
  return *reinterpret_cast<const Header*>(words.data());
}

Statistics read_statistics(const std::string& interface) {
  const tcp::Descriptor control(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  const auto ask = [&](Request words) {
    ifreq call{};
    interface.copy(call.ifr_name, IFNAMSIZ - 1);
    call.ifr_data = reinterpret_cast<char*>(words.data());
    js::succeeded(ioctl(control.fd(), SIOCETHTOOL, &call), "SIOCETHTOOL");
    return words;
  };
  ethtool_drvinfo driver{};
  driver.cmd = ETHTOOL_GDRVINFO;
  const uint32_t count = header_of<ethtool_drvinfo>(ask(request(driver, 0))).n_stats;
  if (count == 0) return {};

  // The kernel writes as many as there are by then, which is more if someone has just added queues.
  const size_t room = 2 * count + 16384;
  ethtool_gstrings strings{};
  strings.cmd = ETHTOOL_GSTRINGS;
  strings.string_set = ETH_SS_STATS;
  ethtool_stats stats{};
  stats.cmd = ETHTOOL_GSTATS;
  Statistics read{count, ask(request(strings, room * ETH_GSTRING_LEN)),
                  ask(request(stats, room * sizeof(uint64_t)))};
  if (header_of<ethtool_gstrings>(read.names).len != count ||
      header_of<ethtool_stats>(read.values).n_stats != count)
    throw js::CallError("SIOCETHTOOL", EAGAIN);
  return read;
}

Napi::Value to_js(Napi::Env env, const Statistics& read) {
  const auto bytes = [&](const Request& words, size_t header_bytes, size_t item_bytes) {
    if (read.count == 0) return Napi::Buffer<char>::New(env, 0);
    return Napi::Buffer<char>::Copy(env, reinterpret_cast<const char*>(words.data()) + header_bytes,
                                    read.count * item_bytes);
  };
  return js::object(env, {{"names", bytes(read.names, sizeof(ethtool_gstrings), ETH_GSTRING_LEN)},
                          {"values", bytes(read.values, sizeof(ethtool_stats), sizeof(uint64_t))}});
}

uint32_t read_carrier_downs(const std::string& interface) {
  constexpr unsigned kCarrierDownCount = 48;  // IFLA_CARRIER_DOWN_COUNT, from Linux 4.16.
  struct {
    nlmsghdr header;
    ifinfomsg link;
  } question{};
  question.header.nlmsg_len = sizeof question;
  question.header.nlmsg_type = RTM_GETLINK;
  question.header.nlmsg_flags = NLM_F_REQUEST;
  question.link.ifi_index = static_cast<int>(if_nametoindex(interface.c_str()));
  if (question.link.ifi_index == 0) throw js::CallError("if_nametoindex", errno);
  const tcp::Descriptor route(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE));
  if (send(route.fd(), &question, sizeof question, 0) < 0) throw js::CallError("RTM_GETLINK", errno);

  // The kernel has answered by the time that send returns.
  Request answer(4096);
  const ssize_t length = recv(route.fd(), answer.data(), answer.size() * sizeof(uint64_t), MSG_DONTWAIT);
  auto* header = reinterpret_cast<nlmsghdr*>(answer.data());
  if (length < ssize_t{sizeof question} || header->nlmsg_type != RTM_NEWLINK)
    throw js::CallError("RTM_GETLINK", ENODEV);
  int left = static_cast<int>(length - sizeof question);
  for (rtattr* one = IFLA_RTA(NLMSG_DATA(header)); RTA_OK(one, left); one = RTA_NEXT(one, left)) {
    if (one->rta_type == kCarrierDownCount) return *static_cast<const uint32_t*>(RTA_DATA(one));
  }
  throw js::CallError("RTM_GETLINK", EOPNOTSUPP);
}

}  // namespace

void define_interface_statistics(Napi::Object addon) {
  js::define(addon, "interfaceStatistics", [](const Napi::CallbackInfo& call) {
    const std::string interface = call[0].As<Napi::String>();
    return js::later(
        call.Env(), [interface] { return read_statistics(interface); }, to_js);
  });
  js::define(addon, "carrierDowns", [](const Napi::CallbackInfo& call) {
    const std::string interface = call[0].As<Napi::String>();
    return js::later(
        call.Env(), [interface] { return read_carrier_downs(interface); },
        [](Napi::Env env, uint32_t count) { return Napi::Value::From(env, count); });
  });
}

}  // namespace verbslab

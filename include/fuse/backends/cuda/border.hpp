// Exchanges and runs a border on a GPU. The messages are copied and passed while the GPU runs the other
// nodes.
#pragma once

#include <cstddef>
#include <memory>

#include <fuse/backends/border_work.hpp>
#include <fuse/backends/cuda/launch.hpp>
#include <fuse/core/options.hpp>
#include <fuse/plan/border_kernel.hpp>

namespace fuse::detail {

class CudaBorder final : public BorderWork {
 public:
  FUSE_DETAIL_SETUP CudaBorder(const Plan& plan, const Kernel& kernel, const StageTable& table)
      : runtime_(*plan.grid->runtime()),
        small_(*plan.grid, kernel),
        launch_(plan, small_.kernel, table, choose_engines(plan, table, {{{&kernel, &small_.kernel}}})[0]),
        packing_(uploaded(plan.grid->runtime(), small_.packing)),
        unpacking_(uploaded(plan.grid->runtime(), small_.unpacking)),
        storing_(uploaded(plan.grid->runtime(), small_.storing)),
        through_host_(environment_switch("FUSE_MPI_THROUGH_HOST") ||
                      !kernel.groups.border->share.ranks->reads_gpu_memory()),
        copies_(table.gpu.launcher_for(runtime_)->own_border_copies()) {
    if (!copies_) copies_ = table.gpu.make_border_copies(runtime_);
    launch_.get_ready();
    Mailbox& mailbox = *small_.mailbox;
    if (through_host_ && mailbox.host.data() == nullptr)
      mailbox.host =
          Buffer(plan.grid->runtime(), mailbox.out.bytes() + mailbox.in.bytes(), Purpose::message_on_host);
    out_ = through_host_ ? mailbox.host.data() : mailbox.out.data();
    in_ = through_host_ ? out_ + mailbox.out.bytes() : mailbox.in.data();
  }

  void start() override {
    if (runtime_.capturing())
      refuse({"a call that exchanges values between ranks cannot be captured into a graph"});
    copies_->move(packing_);
    copies_->copy_after_queue(out_, small_.mailbox->out.data(), through_host_ ? small_.bytes_out() : 0);
  }

  void finish(FailureTicket ticket) override {
    // The exchange waits for the packing. By then the GPU has also finished with the previous messages.
    copies_->exchange(*small_.exchange, out_, in_);
    if (through_host_) copies_->copy_before_queue(small_.mailbox->in.data(), in_, small_.bytes_in());
    copies_->move(unpacking_);
    launch_.run(small_.with_columns(ticket));
    copies_->move(storing_);
  }

 private:
  const Runtime& runtime_;
  BorderKernel small_;
  CudaLaunch launch_;
  Buffer packing_;
  Buffer unpacking_;
  Buffer storing_;
  bool through_host_;
  std::unique_ptr<BorderCopies> copies_;
  /// These point to the messages that MPI sees, which are on the host or on the device.
  std::byte* out_ = nullptr;
  std::byte* in_ = nullptr;
};

}  // namespace fuse::detail

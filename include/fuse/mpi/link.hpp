// A private communicator on which no rank waits forever for one that has stopped.
//
// All ranks take part in the same rounds of messages, and each counts them. A rank that is done, because of
// an error or not, sends its count to the next rank as a *farewell*. If that next rank begins more rounds
// than this, the two are no longer running the same program, and it ends the job.
#pragma once

#include <mpi.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#include <fuse/core/error.hpp>

#define FUSE_DETAIL_MPI(call) ::fuse::detail::check_mpi((call), #call)

namespace fuse::detail {

inline void check_mpi(int status, const char* call) {
  if (status == MPI_SUCCESS) return;
  char cause[MPI_MAX_ERROR_STRING] = "unknown error";
  int length = 0;
  MPI_Error_string(status, cause, &length);
  refuse({call, " failed: ", static_cast<const char*>(cause)});
}

inline bool mpi_is_running() {
  int started = 0, ended = 0;
  FUSE_DETAIL_MPI(MPI_Initialized(&started));
  FUSE_DETAIL_MPI(MPI_Finalized(&ended));
  return started != 0 && ended == 0;
}

inline void check_communicator(MPI_Comm communicator, const char* user) {
  if (!mpi_is_running())
    refuse({user, " needs MPI to be running; call it between MPI_Init and MPI_Finalize"});
  if (communicator == MPI_COMM_NULL) refuse({user, " got MPI_COMM_NULL"});
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): requests start and end in different functions
class Link {
 public:
  enum Tag : std::uint8_t { farewell_tag, halo_tag, data_tag };

  /// A link lives until MPI_Finalize. Closing it waits for the other ranks, and an earlier wait, as in a
  /// destructor, could keep the message of an error from being printed.
  static Link& open(MPI_Comm communicator) {
    int key = MPI_KEYVAL_INVALID;
    FUSE_DETAIL_MPI(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_finalize, &key, nullptr));
    auto* link = new Link(communicator);
    FUSE_DETAIL_MPI(MPI_Comm_set_attr(MPI_COMM_SELF, key, link));
    FUSE_DETAIL_MPI(MPI_Comm_free_keyval(&key));
    all().push_back(link);
    return *link;
  }

  void begin_round() { ++rounds_; }

  /// Waits for `request`, but ends the job if the previous rank has left before this round.
  void wait(MPI_Request& request) {
    while (request != MPI_REQUEST_NULL) {
      if (farewell_in_ == MPI_REQUEST_NULL && rounds_before_ < rounds_) end_job(previous());
      MPI_Request either[] = {request, farewell_in_};
      int index = 0;
      FUSE_DETAIL_MPI(MPI_Waitany(2, either, &index, MPI_STATUS_IGNORE));
      request = either[0];
      farewell_in_ = either[1];
    }
  }

  /// Sends this rank's farewell, and does not wait for it to arrive.
  void leave() {
    if (left_) return;
    left_ = true;
    FUSE_DETAIL_MPI(
        MPI_Isend(&rounds_, 1, MPI_INT64_T, (rank + 1) % count, farewell_tag, communicator, &farewell_out_));
  }

  MPI_Comm communicator = MPI_COMM_NULL;
  int rank = 0;
  int count = 0;

 private:
  explicit Link(MPI_Comm users) {
    FUSE_DETAIL_MPI(MPI_Comm_dup(users, &communicator));
    FUSE_DETAIL_MPI(MPI_Comm_set_errhandler(communicator, MPI_ERRORS_RETURN));
    FUSE_DETAIL_MPI(MPI_Comm_rank(communicator, &rank));
    FUSE_DETAIL_MPI(MPI_Comm_size(communicator, &count));
    FUSE_DETAIL_MPI(
        MPI_Irecv(&rounds_before_, 1, MPI_INT64_T, previous(), farewell_tag, communicator, &farewell_in_));
  }

  static std::vector<Link*>& all() {
    static auto* links = new std::vector<Link*>;  // MPI_Finalize may be called from a static's destructor
    return *links;
  }

  [[nodiscard]] int previous() const { return (rank + count - 1) % count; }

  static int at_finalize(MPI_Comm /*self*/, int /*key*/, void* value, void* /*state*/) {
    auto* link = static_cast<Link*>(value);
    try {
      // The other ranks may be waiting on any link, so this rank leaves all of them before it waits.
      for (Link* other : all()) other->leave();
      FUSE_DETAIL_MPI(MPI_Wait(&link->farewell_in_, MPI_STATUS_IGNORE));
      if (link->rounds_before_ < link->rounds_) link->end_job(link->previous());
      FUSE_DETAIL_MPI(MPI_Wait(&link->farewell_out_, MPI_STATUS_IGNORE));
      FUSE_DETAIL_MPI(MPI_Comm_free(&link->communicator));
    } catch (const Error& error) {
      std::fprintf(stderr, "%s\n", error.what());
      return MPI_ERR_OTHER;
    }
    std::erase(all(), link);
    delete link;
    return MPI_SUCCESS;
  }

  [[noreturn]] void end_job(int stopped) const {
    std::this_thread::sleep_for(std::chrono::seconds(1));  // That rank needs time to print its error.
    std::fprintf(stderr, "fuse: rank %d stopped while the others went on, so the job ends\n", stopped);
    MPI_Abort(communicator, 1);
    std::abort();
  }

  std::int64_t rounds_ = 0;
  /// The number of rounds that the previous rank took part in, once its farewell has come.
  std::int64_t rounds_before_ = 0;
  MPI_Request farewell_in_ = MPI_REQUEST_NULL;
  MPI_Request farewell_out_ = MPI_REQUEST_NULL;
  bool left_ = false;
};
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

}  // namespace fuse::detail

// A fork() that runs no handlers of pthread_atfork. ThreadSanitizer's handler starts a thread in the child,
// and a process with a second thread cannot make a user namespace, as the server of `--live` has to.
#include <unistd.h>

extern "C" pid_t fork() noexcept { return _Fork(); }

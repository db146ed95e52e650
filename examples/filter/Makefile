CFLAGS = -O2 -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu
LDFLAGS = $(CFLAGS) -Wl,-rpath,$(shell llvm-config-22 --libdir)

main: main.o libfilter.a

libfilter.a: filter.o
	$(AR) rcs $@ $^

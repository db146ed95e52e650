// The directives that an expert would add to a first port. They take effect only if HAND_PLACED is defined.
#pragma once

#ifdef HAND_PLACED
#define BY_HAND(...) _Pragma(#__VA_ARGS__)
#else
#define BY_HAND(...)
#endif

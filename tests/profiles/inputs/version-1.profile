# Every release must read this file. Never edit it: add another for a new version.
hetlink-profile 1
kernel sum_windows_l14 (-vmv) arg1 arg3
60 5 *
1 5 0
9 3 *
kernel _Z4blurPf6Params (vs) arg1@0 arg1@-8 block.x grid.z
18446744073709551615 1 18446744073709551615 256 *
kernel never_launched_l3 (-)
end
hetlink-profile 1
kernel sum_windows_l14 (-vmv) arg1 arg3
30 3 *
end

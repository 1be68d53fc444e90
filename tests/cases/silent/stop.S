// The preprocessor fails, so the exit status is 2, also under ignored_sigchld.py.
.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"
#error stop
 s_endpgm

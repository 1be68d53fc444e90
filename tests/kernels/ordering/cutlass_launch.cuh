// Prints the options of `inflight run` for a CUTLASS kernel, one to a line, and needs no GPU.
// CUTLASS fills in the kernel's Params on the host. It is given stand-ins for the buffers' addresses,
// and each word that holds a stand-in is then printed as that buffer.
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <map>
#include <string>

// What the words of a Params stand for, as specs of --arg.
inline std::map<uint64_t, std::string> stand_ins;

inline uint64_t stand_in(const std::string &spec)
{
    uint64_t address = 0x7a0000000000 + 4096 * stand_ins.size();
    stand_ins[address] = spec;
    return address;
}

template <class T> T *buffer(const std::string &spec) { return (T *)stand_in(spec); }

template <class T> T *zeros(const char *type, size_t count)
{
    return buffer<T>(std::string(type) + "[" + std::to_string(count) + "]=0");
}

template <class Params> void print_launch(dim3 grid, unsigned block, size_t shared_bytes, const Params &params)
{
    const size_t tensor_map_words = 16;
    uint64_t words[sizeof params / 8];
    memcpy(words, &params, sizeof words);
    printf("--grid=%u,%u,%u\n--block=%u\n--shared=%zu\n--arg={", grid.x, grid.y, grid.z, block, shared_bytes);
    for (size_t i = 0; i < sizeof params / 8;) {
        std::string spec = stand_ins.count(words[i]) ? stand_ins[words[i]] : "u64=" + std::to_string(words[i]);
        printf("%s;", spec.c_str());
        i += spec.rfind("tensormap", 0) == 0 ? tensor_map_words : 1;
    }
    puts("}");
}

// Holds known amounts under C++ objects, some of whose types have names that no compiler would
// give. Prints "ready", and waits for the end of its input.
#include <cstring>
#include <list>
#include <memory>
#include <string>
#include <unistd.h>
#include <vector>

constexpr size_t MIB = 1 << 20;

namespace shop
{

struct Cache {
    virtual ~Cache() = default;
    std::list<std::string> pages;
};

template <typename T> struct Basket {
    std::vector<T> items;
};

} // namespace shop

// As an object, its virtual table and its type_info lie in memory.
struct Forged {
    const void *const *table;
    void *block;
};
#define FORGE(name, mib)                                                        \
    do {                                                                        \
        static const void *const info[] = {(const void *)&info, name};          \
        static const void *const table[] = {nullptr, info, nullptr};            \
        kept = new Forged{table + 2, memset(new char[mib * MIB], 1, mib *MIB)}; \
    } while (false)

// Each argument is a pair of the one before.
#define DOUBLING                                                                                  \
    "1AI1BS_IS0_S0_ES_IS1_S1_ES_IS2_S2_ES_IS3_S3_ES_IS4_S4_ES_IS5_S5_ES_IS6_S6_ES_IS7_S7_ES_IS8_" \
    "S8_E"                                                                                        \
    "S_IS9_S9_ES_ISA_SA_ES_ISB_SB_ES_ISC_SC_ES_ISD_SD_ES_ISE_SE_ES_ISF_SF_ES_ISG_SG_ES_ISH_SH_E"  \
    "S_ISI_SI_ES_ISJ_SJ_ES_ISK_SK_ES_ISL_SL_ES_ISM_SM_ES_ISN_SN_EE"

int main()
{
    static void *volatile kept;
    auto *cache = new shop::Cache;
    for (size_t i = 0; i < 30 * MIB / 4096; i++)
        cache->pages.emplace_back(4000, 'x');
    auto basket = std::make_shared<shop::Basket<long>>();
    basket->items.resize(10 * MIB / sizeof(long), 1);
    kept = memset(new char[7 * MIB], 1, 7 * MIB);
    FORGE("29\033[2J</script><img src=x>\"\xff\nab", 5);
    FORGE(DOUBLING, 3);
    if (!kept || write(STDOUT_FILENO, "ready\n", 6) != 6)
        return 1;
    for (char byte; read(STDIN_FILENO, &byte, 1) > 0;)
        continue;
    _exit(0);
}

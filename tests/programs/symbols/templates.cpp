// Allocates one block of 77,777 bytes with operator new, from a template called by a lambda.
namespace store
{
template <typename Key, int Ways> struct Cache {
    char *volatile bytes;
    __attribute__((noinline)) void grow(unsigned long size)
    {
        bytes = new char[size];
    }
};
} // namespace store

static store::Cache<long, 4> cache;

int main()
{
    auto fill = [](int size) __attribute__((noinline)) { cache.grow(size); };
    fill(77777);
}

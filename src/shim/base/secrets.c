#include "shim/base/secrets.h"

#include "shim/base/system.h"

static const char *const SECRET_WORDS[] = {
    "pass",   "pwd",     "secret",  "token",      "auth",       "credential",
    "apikey", "api-key", "api_key", "access-key", "access_key", "identified",
};

static bool starts_with_word(const char *text, const char *word)
{
    for (; *word; word++, text++)
        if (*text != *word && *text + ('a' - 'A') != *word)
            return false;
    return true;
}

static const char *find_secret_word(const char *text)
{
    for (; *text; text++)
        for (size_t i = 0; i < LENGTH_OF(SECRET_WORDS); i++)
            if (starts_with_word(text, SECRET_WORDS[i]))
                return text;
    return NULL;
}

// "--password VALUE", and Redis's "-a VALUE" and "requirepass VALUE"
static bool announces_secret(const char *option)
{
    return strcmp(option, "-a") == 0 || (!strpbrk(option, "= /") && find_secret_word(option));
}

// "--password=VALUE", "PASSWORD=VALUE", "identified by VALUE"
static const char *after_secret_name(const char *argument)
{
    const char *word = find_secret_word(argument);
    const char *separator = word ? strpbrk(word, "=: ") : NULL;
    return separator ? separator + 1 : NULL;
}

// "scheme://user:VALUE@host" and "user:VALUE@host"
static const char *after_user_name(const char *argument)
{
    const char *scheme = strstr(argument, "://");
    const char *colon = strchr(scheme ? scheme + 3 : argument, ':');
    return colon && strchr(colon, '@') ? colon + 1 : NULL;
}

// MySQL's "-pVALUE", also inside a shell command
static const char *after_short_option(const char *argument)
{
    for (const char *option = argument; (option = strstr(option, "-p")); option++)
        if ((option == argument || option[-1] == ' ') && option[2] && option[2] != ' ')
            return option + 2;
    return NULL;
}

size_t secrets_public_length(const char *previous, const char *argument)
{
    if (announces_secret(previous) && strncmp(argument, "--", 2) != 0)
        return 0;
    const char *starts[] = {after_secret_name(argument), after_user_name(argument),
                            after_short_option(argument)};
    size_t length = strlen(argument);
    for (size_t i = 0; i < LENGTH_OF(starts); i++)
        if (starts[i] && (size_t)(starts[i] - argument) < length)
            length = starts[i] - argument;
    return length;
}

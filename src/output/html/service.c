#include "output/html/service.h"

#include "output/html/page.h"
#include "output/json/service.h"

static const char script[] = {
#include "output/html/service_script.h"
    0};

void html_service_write(FILE *out, const struct service *service)
{
    page_write(out, (struct page){service->headline, service->verdict->pdata[0], script,
                                  json_service(service)});
}

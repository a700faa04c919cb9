#ifndef COMPAT_FINGERPRINT_H
#define COMPAT_FINGERPRINT_H
#include "base/json.h"

/* 32 hex digits, the same as GPTNT gives for the same capabilities. */
struct fingerprint {
	char hex[33];
};

struct fingerprint capabilities_fingerprint(jv capabilities);
#endif

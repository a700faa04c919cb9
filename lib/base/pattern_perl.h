#ifndef BASE_PATTERN_PERL_H
#define BASE_PATTERN_PERL_H
#include "base/text.h"

/*
 * Appends the regular expression with those of Perl's forms that Oniguruma refuses or misreads,
 * such as (?1), (?P<name>...) and \h, in Oniguruma's own spelling. Returns how many groups the
 * source has; the result may have more after those.
 */
int pattern_from_perl(struct buf *out, struct span source);
#endif

#ifndef COMPAT_INSTALL_H
#define COMPAT_INSTALL_H

/* Adds what other tools' files and tasks need to the core's tables. A program calls it once, after
 * methods_install. */
void compat_install(void);
#endif

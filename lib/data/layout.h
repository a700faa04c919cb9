#ifndef DATA_LAYOUT_H
#define DATA_LAYOUT_H
#include "data/splits.h"

/* The configs and splits of a repository, for splits_choose. A config is {name, default, splits}
 * and a split is {name, files}, where those are known from the start. */

/* The configs, which may lack their splits; absent if the repository has no file of rows. */
jv layout_configs(const struct repository *repository);
/* The splits of such a config, without their files. */
jv layout_splits(const struct repository *repository, jv config);
/* Sets *out to the paths of one of `splits`, which may be none. Fails for files that it cannot have
 * in full. */
int layout_files(jv *out, const struct repository *repository, jv config, jv splits, jv split,
		 struct error *err);
/* Whether the file describes the images beside it, as in the Hub's image folders. */
bool layout_is_image_metadata(const char *path);

/* The configs as revision 1 found them, complete; absent if there is no file of rows. */
jv layout_configs_v1(const struct repository *repository);
/* The complete configs of one of the Hub's own conversions, given its files of rows; else none. */
jv layout_converted_configs(jv paths);
#endif

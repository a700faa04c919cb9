#ifndef DATA_IMAGE_FOLDER_H
#define DATA_IMAGE_FOLDER_H
#include "data/attach.h"

/* Adds the images of a row of an image folder's metadata, as the `datasets` package names them:
 * `image` for `file_name`, `images` for `file_names`, and X for `X_file_name` or `X_file_names`.
 * Only those that the task uses are read. `pin` and `origin` say where the row came from. */
int image_folder_attach(jv *row, struct image_reader *image_reader, jv task, jv pin, jv origin,
			struct error *err);
#endif

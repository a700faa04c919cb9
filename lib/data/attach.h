#ifndef DATA_ATTACH_H
#define DATA_ATTACH_H
#include "data/hub.h"

/* Reads the images that rows name. Starts zeroed. */
struct image_reader {
	struct hub *hub;
	jv source; /* the {source, resolved_revision} that `hub` is open at */
};

/* Puts the image files that the task's `images.fields` name in the cache, and their parts in *row.
 * `pin` and `origin` say where the row came from. Errors do not name the row. */
int attach_images(jv *row, struct image_reader *image_reader, jv task, jv pin, jv origin,
		  struct error *err);
/* Adds the images of a row of an image folder's metadata, as the `datasets` package names them:
 * `image` for `file_name`, `images` for `file_names`, and X for `X_file_name` or `X_file_names`.
 * Only those that the task uses are read. `pin` and `origin` say where the row came from. */
int attach_folder_images(jv *row, struct image_reader *image_reader, jv task, jv pin, jv origin,
			 struct error *err);
void image_reader_release(struct image_reader *image_reader);
#endif

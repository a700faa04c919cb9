#include "store/checkout.h"

#include <stdlib.h>

#include "base/digest.h"
#include "base/file.h"
#include "store/git.h"

#define CHANGES_DIGITS 16

struct changes {
	const char *top;
	jv files; /* from each changed path to the digest of its contents; null if it has none */
};

static int note_change(const char *relative, unsigned status, void *context)
{
	struct changes *changes = context;
	char *path = path_join(changes->top, relative);
	struct digest digest;
	bool is_read = file_is_regular(path) && digest_of_file(&digest, path, ERROR_IGNORED) == 0;

	(void)status;
	json_set(&changes->files, relative, json_from_text(is_read ? digest.hex : NULL));
	free(path);
	return 0;
}

static jv describe(git_repository *git)
{
	const git_status_options options = { .version = GIT_STATUS_OPTIONS_VERSION };

	if (!git_repository_workdir(git))
		return jv_null();

	struct changes changes = { git_repository_workdir(git), jv_object() };
	git_oid head;
	bool is_known = git_status_foreach_ext(git, &options, note_change, &changes) == 0;
	bool has_head = git_reference_name_to_id(&head, git, "HEAD") == 0;
	jv checkout = JSON_OBJECT(
		{ "commit", oid_text(has_head ? &head : NULL) },
		{ "dirty", is_known ? jv_bool(json_length(changes.files)) : jv_null() });

	if (is_known && json_length(changes.files))
		json_set(&checkout, "changes",
			 jv_string_sized(digest_of_json(changes.files).hex, CHANGES_DIGITS));
	jv_free(changes.files);
	return checkout;
}

jv checkout_describe(const char *repo_path)
{
	git_repository *around = NULL;
	struct repo *named = NULL;
	jv checkout = jv_null();

	store_start();
	if (git_repository_open_ext(&around, NULL, GIT_REPOSITORY_OPEN_FROM_ENV, NULL) == 0)
		checkout = describe(around);
	else if (repo_open(&named, repo_path, ERROR_IGNORED) == 0)
		checkout = describe(named->git);
	repo_free(named);
	git_repository_free(around);
	return checkout;
}

/* core.sharedRepository, which lets several users write to one repository. libgit2 ignores it. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "store/git.h"

#define FOR_GROUP 0660
#define FOR_EVERYBODY 0664

struct sharing {
	mode_t mode;   /* the permissions of a file; 0 if the repository is not shared */
	bool is_exact; /* they replace what the umask gives, and do not just add to it */
};

/* Reads the setting's value, as git-config(1) describes it. NULL is a key without a value. */
static struct sharing parse_sharing(const char *value)
{
	static const char *const everybody[] = { "all", "world", "everybody", NULL };
	int is_true = 0;
	char *end;

	if (!value || strcmp(value, "group") == 0)
		return (struct sharing){ .mode = FOR_GROUP };

	unsigned long number = strtoul(value, &end, 8);

	if (text_among(value, everybody) || (!*end && number == 2))
		return (struct sharing){ .mode = FOR_EVERYBODY };
	if (!*end && (number & 0600) == 0600)
		return (struct sharing){ .mode = number & 0666, .is_exact = true };
	git_config_parse_bool(&is_true, value);
	return (struct sharing){ .mode = is_true ? FOR_GROUP : 0 };
}

static struct sharing read_sharing(struct repo *repo)
{
	struct sharing sharing = { .mode = 0 };
	git_config_entry *entry = NULL;
	git_config *config = NULL;

	if (git_repository_config(&config, repo->git) == 0 &&
	    git_config_get_entry(&entry, config, "core.sharedRepository") == 0)
		sharing = parse_sharing(entry->value);
	git_config_entry_free(entry);
	git_config_free(config);
	return sharing;
}

/* Whoever may read a directory may enter it. */
static mode_t for_directory(mode_t mode)
{
	return mode | (mode & 0444) >> 2;
}

void shared_begin(struct repo *repo)
{
	if (repo->writers++)
		return;

	struct sharing sharing = read_sharing(repo);

	repo->own_umask = umask(0077);
	umask((sharing.is_exact ? 0777 : repo->own_umask) & ~for_directory(sharing.mode));
}

void shared_end(struct repo *repo)
{
	if (--repo->writers == 0)
		umask(repo->own_umask);
}

static void adjust(const char *path, mode_t mode, bool is_recursive)
{
	struct stat info;

	if (!mode || lstat(path, &info) < 0 || S_ISLNK(info.st_mode))
		return;

	mode_t wanted = S_ISDIR(info.st_mode) ? for_directory(mode) : mode;

	if ((info.st_mode & wanted) != wanted)
		chmod(path, (info.st_mode & 07777) | wanted);
	if (!is_recursive || !S_ISDIR(info.st_mode))
		return;

	jv names = directory_names(path), name;

	json_each(names, i, name) {
		char *inside = path_join(path, json_text(name));

		adjust(inside, mode, true);
		free(inside);
	}
	jv_free(names);
}

void shared_adjust(struct repo *repo, const char *path)
{
	adjust(path, read_sharing(repo).mode, false);
}

void shared_adjust_all(struct repo *repo, const char *directory)
{
	adjust(directory, read_sharing(repo).mode, true);
}

#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *path_join(const char *directory, const char *name)
{
	return xformat("%s%s%s", directory, text_ends(directory, "/") ? "" : "/", name);
}

char *path_from(const char *directory, const char *path)
{
	if (*path == '/' || strcmp(directory, ".") == 0)
		return xstrdup(path);
	return path_join(directory, text_starts(path, "./") ? path + 2 : path);
}

char *path_directory(const char *path)
{
	char *copy = xstrdup(path), *directory = xstrdup(dirname(copy));

	free(copy);
	return directory;
}

char *path_normalize(const char *path)
{
	struct buf plain = BUF_INIT;

	for (size_t len = 0; *path; path += len + (path[len] == '/')) {
		struct span part = { path, len = strcspn(path, "/") };
		const char *slash = strrchr(buf_text(&plain), '/');

		if (span_equal(part, span_of("..")) && plain.len)
			buf_truncate(&plain, slash ? (size_t)(slash - plain.data) : 0);
		else if (len && !span_equal(part, span_of(".")))
			buf_format(&plain, "%s%.*s", plain.len ? "/" : "", (int)len, path);
	}
	return buf_detach(&plain);
}

const char *path_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

bool file_exists(const char *path)
{
	return access(path, F_OK) == 0;
}

bool file_is_regular(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 && S_ISREG(info.st_mode);
}

bool file_exists_in(const char *directory, const char *name)
{
	char *path = path_join(directory, name);
	bool found = file_exists(path);

	free(path);
	return found;
}

bool file_is_directory(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

int file_open(const char *path, struct error *err)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? error_system(err, "cannot read '%s'", path) : fd;
}

int file_scratch(struct error *err)
{
	const char *directory = env_value("TMPDIR") ? env_value("TMPDIR") : "/tmp";
	char *path = path_join(directory, "assay-XXXXXX");
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0) {
		error_format_system(err, "cannot make a temporary file in '%s'", directory);
		error_format_hint(err, "set TMPDIR to a directory that you can write to");
	} else {
		unlink(path);
	}
	free(path);
	return fd;
}

int file_read_chunks(int fd, const char *name, int (*take)(void *, struct span, struct error *),
		     void *context, struct error *err)
{
	char piece[65536];

	for (;;) {
		ssize_t size = read(fd, piece, sizeof(piece));

		if (size == 0)
			return 0;
		if (size < 0 && errno != EINTR)
			return error_system(err, "cannot read '%s'", name);
		if (size > 0 && take(context, (struct span){ piece, (size_t)size }, err) < 0)
			return -1;
	}
}

struct limited_read {
	struct buf *out;
	const char *path;
	size_t limit, seen;
};

static int keep_piece(void *context, struct span piece, struct error *err)
{
	struct limited_read *state = context;

	state->seen += piece.len;
	if (state->seen > state->limit)
		return error_set(err, "'%s' is larger than the limit of %zu MiB", state->path,
				 state->limit >> 20);
	buf_add_span(state->out, piece);
	return 0;
}

int file_read(struct buf *out, const char *path, size_t limit, struct error *err)
{
	struct limited_read state = { .out = out, .path = path, .limit = limit };
	int fd = file_open(path, err);

	if (fd < 0)
		return -1;

	int result = file_read_chunks(fd, path, keep_piece, &state, err);

	close(fd);
	return result;
}

int file_read_json(jv *out, const char *path, struct error *err)
{
	struct buf text = BUF_INIT;
	jv value = jv_invalid();
	/* A reply at the limit grows when it is escaped, and is stored beside its parts. */
	int result = file_read(&text, path, 16 * MAX_RECORD_BYTES, err);

	if (result == 0 && json_parse(&value, span_of_buf(&text), JSON_ENVELOPE, err) < 0)
		result = error_prefix(err, "%s", path);
	else if (result == 0 && !json_is_object(value))
		result = error_set(err, "%s: expected a JSON object", path);
	buf_release(&text);
	return json_return(out, value, result);
}

int file_write_all(int fd, const char *name, struct span bytes, struct error *err)
{
	while (bytes.len) {
		ssize_t size = write(fd, bytes.data, bytes.len);

		if (size >= 0)
			bytes = span_after(bytes, (size_t)size);
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			return error_system(err, "cannot write '%s'", name);
	}
	return 0;
}

int file_remove(const char *path, struct error *err)
{
	if (unlink(path) < 0 && errno != ENOENT)
		return error_system(err, "cannot remove '%s'", path);
	return 0;
}

int file_rename(const char *from, const char *to, struct error *err)
{
	return rename(from, to) < 0 ? error_system(err, "cannot write '%s'", to) : 0;
}

int directory_make(const char *path, struct error *err)
{
	int made = mkdir(path, 0777);

	if (made < 0 && errno == ENOENT && *path) {
		char *parent = path_directory(path);
		int result = strcmp(parent, path) != 0 ? directory_make(parent, err) : 0;

		free(parent);
		if (result < 0)
			return -1;
		made = mkdir(path, 0777);
	}

	int code = errno;

	if (made == 0 || file_is_directory(path))
		return 0;
	errno = code == EEXIST ? ENOTDIR : code;
	return error_system(err, "cannot make the directory '%s'", path);
}

int directory_each(const char *path, int (*visit)(void *, const char *, struct error *),
		   void *context, struct error *err)
{
	DIR *directory = opendir(path);
	int result = 0;

	if (!directory)
		return error_system(err, "cannot read the directory '%s'", path);
	while (result == 0) {
		errno = 0;

		const struct dirent *entry = readdir(directory);

		if (!entry) {
			if (errno)
				result = error_system(err, "cannot read the directory '%s'", path);
			break;
		}
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			result = visit(context, entry->d_name, err);
	}
	closedir(directory);
	return result;
}

static int note_name(void *set, const char *name, struct error *err)
{
	(void)err;
	json_set(set, name, jv_true());
	return 0;
}

jv directory_names(const char *path)
{
	jv set = jv_object();

	directory_each(path, note_name, &set, ERROR_IGNORED);
	json_replace(&set, json_sorted_keys(set));
	return set;
}

bool directory_has_entries(const char *path)
{
	jv names = directory_names(path);
	bool has_entries = json_length(names);

	jv_free(names);
	return has_entries;
}

jv directory_stems(const char *path, const char *suffix)
{
	jv names = directory_names(path), stems = jv_array(), name;

	json_each(names, i, name) {
		if (text_ends(json_text(name), suffix))
			json_append(&stems,
				    jv_string_sized(json_text(name),
						    (int)(json_span(name).len - strlen(suffix))));
	}
	jv_free(names);
	return stems;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
	(void)info, (void)kind, (void)walk;
	return remove(path);
}

int directory_remove(const char *path, struct error *err)
{
	if (nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) < 0 && errno != ENOENT)
		return error_system(err, "cannot remove '%s'", path);
	return 0;
}

/* POSIX locks: children do not inherit them, and they work over NFS. */
int file_lock(const char *path, bool wait, struct error *err)
{
	struct flock lock = { .l_type = F_WRLCK };
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);

	if (fd < 0)
		return error_system(err, "cannot write '%s'", path);
	while (fcntl(fd, wait ? F_SETLKW : F_SETLK, &lock) < 0) {
		if (errno == EINTR)
			continue;
		if (errno == EACCES)
			errno = EAGAIN;
		error_format_system(err, "cannot lock '%s'", path);
		close(fd);
		return -1;
	}
	return fd;
}

bool file_lock_holder(long *pid, const char *path)
{
	struct flock lock = { .l_type = F_WRLCK };
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool held = fd >= 0 && fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;

	*pid = held ? lock.l_pid : 0;
	if (fd >= 0)
		close(fd);
	return held;
}

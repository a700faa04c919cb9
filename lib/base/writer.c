#include "base/writer.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

#define FLUSH_BYTES 65536

struct writer {
	int fd;
	bool owns_fd;
	char *name;
	char *draft; /* until it is renamed to `name` */
	struct buf pending;
};

char *writer_draft_path(const char *directory)
{
	unsigned long long number;

	if (getrandom(&number, sizeof(number), 0) < 0)
		number = (unsigned long long)getpid();
	return xformat("%s/" WRITER_DRAFT_PREFIX "%016llx", directory, number);
}

struct writer *writer_new(int fd, const char *name)
{
	struct writer *writer = xalloc(sizeof(*writer));

	writer->fd = fd;
	writer->name = xstrdup(name);
	return writer;
}

int writer_create(struct writer **out, const char *path, struct error *err)
{
	struct writer *writer = writer_new(-1, path);
	struct stat info;

	if (lstat(path, &info) < 0 || S_ISREG(info.st_mode)) {
		char *directory = path_directory(path);

		writer->draft = writer_draft_path(directory);
		free(directory);
	}
	writer->fd = open(writer->draft ? writer->draft : path,
			  O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	if (writer->fd < 0) {
		error_format_system(err, "cannot write '%s'", path);
		writer_free(writer);
		return -1;
	}
	writer->owns_fd = true;
	*out = writer;
	return 0;
}

int writer_flush(struct writer *writer, struct error *err)
{
	int result = file_write_all(writer->fd, writer->name, span_of_buf(&writer->pending), err);

	buf_truncate(&writer->pending, 0);
	return result;
}

int writer_add(void *context, struct span bytes, struct error *err)
{
	struct writer *writer = context;

	buf_add_span(&writer->pending, bytes);
	return writer->pending.len < FLUSH_BYTES ? 0 : writer_flush(writer, err);
}

int writer_record(struct writer *writer, jv record, struct error *err)
{
	json_print(&writer->pending, record, JSON_COMPACT);
	return writer_add(writer, span_of("\n"), err);
}

int writer_commit(struct writer *writer, bool durable, struct error *err)
{
	if (writer_flush(writer, err) < 0)
		return -1;
	if (durable && writer->draft && fdatasync(writer->fd) < 0)
		return error_system(err, "cannot write '%s'", writer->name);
	writer->owns_fd = false;
	if (close(writer->fd) < 0)
		return error_system(err, "cannot write '%s'", writer->name);
	if (writer->draft && file_rename(writer->draft, writer->name, err) < 0)
		return -1;
	free(writer->draft);
	writer->draft = NULL;
	return 0;
}

void writer_free(struct writer *writer)
{
	if (!writer)
		return;
	if (writer->owns_fd)
		close(writer->fd);
	if (writer->draft)
		unlink(writer->draft);
	buf_release(&writer->pending);
	free(writer->draft);
	free(writer->name);
	free(writer);
}

int writer_save(const char *path, struct span bytes, bool durable, struct error *err)
{
	struct writer *writer;

	if (writer_create(&writer, path, err) < 0)
		return -1;

	int result = file_write_all(writer->fd, path, bytes, err);

	if (result == 0)
		result = writer_commit(writer, durable, err);
	writer_free(writer);
	return result;
}

int writer_replace(const char *path, const char *draft, struct span bytes, struct error *err)
{
	int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

	if (fd < 0)
		return error_system(err, "cannot write '%s'", path);

	int result = file_write_all(fd, path, bytes, err);

	if (close(fd) < 0 && result == 0)
		result = error_system(err, "cannot write '%s'", path);
	if (result == 0)
		result = file_rename(draft, path, err);
	if (result < 0)
		unlink(draft);
	return result;
}

int writer_copy(const char *from, const char *to, struct error *err)
{
	char *directory = path_directory(to);
	struct writer *copy = NULL;
	int fd = file_open(from, err), result = -1;

	if (fd >= 0 && directory_make(directory, err) == 0 && writer_create(&copy, to, err) == 0 &&
	    file_read_chunks(fd, from, writer_add, copy, err) == 0)
		result = writer_commit(copy, false, err);
	if (fd >= 0)
		close(fd);
	writer_free(copy);
	free(directory);
	return result;
}

int writer_save_json(const char *path, jv value, struct error *err)
{
	struct buf text = BUF_INIT;

	json_print(&text, value, JSON_PRETTY);
	buf_add_char(&text, '\n');

	int result = writer_save(path, span_of_buf(&text), true, err);

	buf_release(&text);
	return result;
}

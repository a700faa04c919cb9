#include "base/digest.h"

#include <sodium.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

static struct digest finish(crypto_hash_sha256_state *state)
{
	uint8_t bytes[crypto_hash_sha256_BYTES];
	struct digest digest;

	crypto_hash_sha256_final(state, bytes);
	sodium_bin2hex(digest.hex, sizeof(digest.hex), bytes, sizeof(bytes));
	return digest;
}

static int add_piece(void *state, struct span piece, struct error *err)
{
	(void)err;
	return crypto_hash_sha256_update(state, (const uint8_t *)piece.data, piece.len);
}

struct digest digest_of_bytes(struct span bytes)
{
	crypto_hash_sha256_state state;

	crypto_hash_sha256_init(&state);
	add_piece(&state, bytes, NULL);
	return finish(&state);
}

struct digest digest_of_json(jv value)
{
	struct buf text = BUF_INIT;

	json_print(&text, value, JSON_CANONICAL);

	struct digest digest = digest_of_bytes(span_of_buf(&text));

	buf_release(&text);
	return digest;
}

int digest_of_descriptor(struct digest *out, int fd, const char *name, struct error *err)
{
	crypto_hash_sha256_state state;

	crypto_hash_sha256_init(&state);
	if (file_read_chunks(fd, name, add_piece, &state, err) < 0)
		return -1;
	*out = finish(&state);
	return 0;
}

int digest_of_file(struct digest *out, const char *path, struct error *err)
{
	int fd = file_open(path, err);

	if (fd < 0)
		return -1;

	int result = digest_of_descriptor(out, fd, path, err);

	close(fd);
	return result;
}

bool digest_is_valid(const char *text)
{
	size_t len = sizeof(struct digest) - 1;

	return text && strspn(text, "0123456789abcdef") == len && !text[len];
}

jv random_uuid(void)
{
	uint8_t bytes[16];
	char hex[2 * sizeof(bytes) + 1];

	randombytes_buf(bytes, sizeof(bytes));
	bytes[6] = (bytes[6] & 0x0f) | 0x40;
	bytes[8] = (bytes[8] & 0x3f) | 0x80;
	sodium_bin2hex(hex, sizeof(hex), bytes, sizeof(bytes));
	return jv_string_fmt("%.8s-%.4s-%.4s-%.4s-%s", hex, hex + 8, hex + 12, hex + 16, hex + 20);
}

double random_fraction(void)
{
	return randombytes_random() / 4294967296.0;
}

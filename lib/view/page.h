#ifndef VIEW_PAGE_H
#define VIEW_PAGE_H
#include "base/json.h"

/* A report: one HTML file that holds its data, its style and the script that shows them, and may
 * load nothing else. Text reaches the page only as JSON, which share/report/page.js lays out. */

#define PAGE_MOST_ITEMS 10000

/* Appends the page. `data` has a `title`, and any of the parts that page.js describes. */
int page_write(struct buf *out, jv data, struct error *err);

/* A stored run without its items. It names no endpoint and no directory. */
jv page_run(jv run);
/* Stored runs, as the points of a chart over time. */
jv page_history(jv runs);

/* What a page can still hold of items. Their texts share the bytes. */
struct page_room {
	int64_t items, bytes;
	int64_t shortened; /* how many items were cut to fit */
};

/* For a page that is to show `items`, or as many of them as a page may. */
struct page_room page_room_for(int64_t items);
/* An item with its reply and verdict, shortened to fit; absent if there is no room left. */
jv page_item(struct page_room *room, jv item);
#endif

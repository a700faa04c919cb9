#include "compat/install.h"

#include "compat/gptnt_answer.h"
#include "run/extension.h"
#include "spec/player.h"

extern const struct method method_point;
extern const struct run_extension statics_block;
extern const struct player_format gptnt_player_format;

void compat_install(void)
{
	method_register(&method_point, "json");
	normal_form_register(&gptnt_form);
	normal_form_register(&gptnt_ocr_form);
	reply_format_register(&gptnt_reply_format);
	extension_register(&statics_block);
	player_format_register(&gptnt_player_format);
}

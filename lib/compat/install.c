#include "compat/install.h"

#include "compat/gptnt_answer.h"
#include "compat/gptnt_player.h"

extern const struct method method_point;

void compat_install(void)
{
	method_register(&method_point, "json");
	normal_form_register(&gptnt_form);
	normal_form_register(&gptnt_ocr_form);
	reply_format_register(&gptnt_reply_format);
	player_format_register(&gptnt_player_format);
}

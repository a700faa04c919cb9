#ifndef COMPAT_GPTNT_PLAYER_H
#define COMPAT_GPTNT_PLAYER_H
#include "spec/player.h"

/* GPTNT's form of a player: a Hydra file, merged with the base and the providers around it. */
extern const struct player_format gptnt_player_format;
#endif

/* backup.h - sends a consistent copy of the state directory down a client's socket. The client writes the files, so
 * it chooses no path of ours. */
#pragma once
#include <systemd/sd-event.h>

#include "store/store.h"

struct backup;

/* -EBUSY while another backup is being made or sent. */
int backup_begin(sd_event *event, struct store *store, struct backup **ret);
void backup_free(struct backup *backup); /* Accepts NULL. */

/* Does a bounded part of the snapshot, and returns 1 if there is more. At the end it leaves a child process to send it:
 * for each file the line {"item": {"file", "bytes"}} and then its bytes, and last {"ok": true}. */
int backup_step(struct backup *backup, int socket);

/* control.h - the control socket: connections, their limits, and replies that flow at each client's own pace. */
#pragma once
#include "daemon/service.h"

struct control;

/* Listens on config.socket, with mode 0660. Refuses a path on which another daemon answers. */
int control_open(struct service *service, struct control **ret);
void control_close(struct control *control); /* Accepts NULL. */

/* Lets the clients that wait for results look again. Accepts NULL. */
void control_pump(struct control *control);

#include "schedule/roster.h"

#include "common/failure.h"
#include "common/json.h"
#include "common/log.h"
#include "schedule/slot.h"
#include "worker/inventory.h"

#define RESCAN_SECONDS 30.0
#define RETIRE_SECONDS 30.0

static void add_note(json_t *inventory, json_t *note)
{
	json_array_append_new(json_object_get(inventory, "notes"), note);
}

/* A card that has gone is a fault to wait out, not a reason to load every core. */
static bool lost_gpus(struct scheduler *scheduler, json_t *inventory, json_t *chosen)
{
	struct store *store = scheduler->queue->store;
	const uint64_t before = store_get_meta(store, META_GPU_COUNT);
	const size_t now = inventory_is_cpu(json_array_get(chosen, 0)) ? 0 : json_array_size(chosen);

	if (now > before) {
		store_put_meta(store, META_GPU_COUNT, now);
		store_commit(store);
	}
	if (now >= before)
		return false;
	if (now == 0)
		json_array_clear(chosen);
	add_note(inventory,
		 json_sprintf("of the %ju GPUs seen before, %zu are here; waiting for the rest. If they are gone "
			      "for good, name the devices to use in the config",
			      (uintmax_t)before, now));
	return true;
}

static bool same_device(const json_t *a, const json_t *b)
{
	return json_equal(json_object_get(a, "key"), json_object_get(b, "key"));
}

static bool retire_unchosen(struct scheduler *scheduler, const json_t *chosen)
{
	const json_t *device;
	bool changed = false;
	size_t index;

	VECTOR_FOREACH(slot, &scheduler->slots) {
		bool wanted = !(*slot)->device || (*slot)->retired;

		json_array_foreach(chosen, index, device)
			wanted |= same_device(device, (*slot)->device);
		if (!wanted) {
			log_info("no longer using %s", (*slot)->name);
			changed = (*slot)->retired = true;
		}
	}
	return changed;
}

static bool add_chosen(struct scheduler *scheduler, const json_t *chosen)
{
	json_t *device;
	bool changed = false;
	size_t index;

	json_array_foreach(chosen, index, device) {
		bool known = false;

		VECTOR_FOREACH(slot, &scheduler->slots)
			known |= !(*slot)->retired && same_device(device, (*slot)->device);
		if (known)
			continue;

		struct slot *slot = slot_new(scheduler, device);

		*vector_push(&scheduler->slots) = slot;
		log_about((struct log_subject){ .device = json_text_at(device, "key") }, LOG_INFO, "using %s",
			  slot->name);
		changed = true;
	}
	return changed;
}

static void tell_notes(struct scheduler *scheduler, const json_t *inventory)
{
	const json_t *notes = json_object_get(inventory, "notes");
	json_t *note;
	size_t index;

	if (json_equal(notes, json_object_get(scheduler->inventory, "notes")))
		return;
	json_array_foreach(notes, index, note)
		if (scheduler->devices_missing && scheduler->patient)
			scheduler_announce(scheduler, json_pack("{s:s, s:O}", "event", "fault", "message", note),
					   false);
		else
			log_warning("%s", json_string_value(note));
}

/* Starting a driver can take a second, so the worker that scanned stays on for the first device without one. */
static void place_scanner(struct scheduler *scheduler)
{
	VECTOR_FOREACH(slot, &scheduler->slots)
		if (scheduler->scanner && (*slot)->device && !(*slot)->link && slot_is_usable(*slot) &&
		    !scheduler->paused && scheduler->queue->counts[JOB_PENDING] > 0) {
			slot_adopt(*slot, scheduler->scanner);
			scheduler->scanner = NULL;
		}
	worker_link_close(scheduler->scanner);
	scheduler->scanner = NULL;
}

static void on_inventory(void *userdata, json_t *inventory)
{
	struct scheduler *scheduler = userdata;
	const bool host_did_all = roster_host_does_all(scheduler);
	size_t unmatched;
	json_t *chosen = inventory_select(inventory, scheduler->config->devices, &unmatched);

	scheduler->devices_missing = unmatched > 0 || (!scheduler->config->devices && scheduler->patient &&
						       lost_gpus(scheduler, inventory, chosen));
	if (unmatched > 0 && !scheduler->patient)
		json_array_clear(chosen);
	scheduler->rescan_at = monotonic_seconds() + RESCAN_SECONDS;
	tell_notes(scheduler, inventory);
	json_decref(scheduler->inventory);
	scheduler->inventory = json_incref(inventory);

	const bool retired = retire_unchosen(scheduler, chosen), added = add_chosen(scheduler, chosen);

	VECTOR_FOREACH(slot, &scheduler->slots) /* so that long tasks are shared out anew */
		if (((*slot)->device || host_did_all) && (retired || added))
			slot_stop(*slot, (*slot)->retired, RETIRE_SECONDS);
	place_scanner(scheduler);
	json_decref(chosen);
	scheduler_wake(scheduler);
}

/* The devices that are in use stay so. */
static void on_scan_failed(void *userdata, const char *reason)
{
	struct scheduler *scheduler = userdata;
	json_t *inventory = json_pack("{s:[], s:[o]}", "devices", "notes",
				      json_sprintf("the OpenCL devices cannot be listed: %s", reason));

	worker_link_close(scheduler->scanner);
	scheduler->scanner = NULL;
	scheduler->devices_missing = true;
	scheduler->rescan_at = monotonic_seconds() + RESCAN_SECONDS;
	tell_notes(scheduler, inventory);
	json_decref(scheduler->inventory);
	scheduler->inventory = inventory;
	scheduler_wake(scheduler);
}

void roster_scan(struct scheduler *scheduler)
{
	const struct worker_handlers handlers = { on_inventory, on_scan_failed, scheduler };

	if (scheduler->scanner || scheduler->stopping)
		return;
	if (scheduler->config->backend == BACKEND_GMP) {
		retire_unchosen(scheduler, NULL);
		json_decref(scheduler->inventory);
		scheduler->inventory = NULL;
		scheduler->devices_missing = false;
	} else if (worker_link_open(scheduler->event, scheduler->cache_dir, handlers, &scheduler->scanner) < 0) {
		on_scan_failed(scheduler, failure_text());
	} else {
		worker_link_send(scheduler->scanner, json_pack("{s:s}", "type", "scan"));
	}
}

void roster_tick(struct scheduler *scheduler, double now)
{
	if (scheduler->scanner && worker_link_silence(scheduler->scanner) > scheduler->config->stall_seconds)
		on_scan_failed(scheduler, "the driver hangs");
	if (scheduler->devices_missing && now >= scheduler->rescan_at)
		roster_scan(scheduler);
	for (size_t i = scheduler->slots.count; i-- > 0;)
		if (scheduler->slots.items[i]->retired && !scheduler->slots.items[i]->tasks[0]) {
			slot_free(scheduler->slots.items[i]);
			vector_erase(&scheduler->slots, i, 1);
		}
}

bool roster_host_does_all(const struct scheduler *scheduler)
{
	return scheduler->config->backend == BACKEND_GMP ||
	       (scheduler->config->backend == BACKEND_AUTO && scheduler->inventory && !scheduler->devices_missing &&
		scheduler->slots.count == 1);
}

/* order.cl - orders of 2, one number to a work item. */

/* Replaces each odd number by its order. */
kernel void find_orders(global ulong *numbers, uint count, global const small_prime *smalls)
{
	if (get_global_id(0) < count)
		numbers[get_global_id(0)] = order_of_two(numbers[get_global_id(0)], smalls);
}

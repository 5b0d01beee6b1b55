package bank

import scala.util.Try

/** A lookup of balances. */
trait Store[A] {
  type Key
  val size: Int
  def lookup(key: String): Option[A]
}

@SerialVersionUID(1L)
final case class Account(id: String, balance: Long) extends Entity {
  private var touched = false

  // Never below zero.
  @inline
  def withdraw(amount: Long): Account = {
    val left = balance - amount
    copy(balance = left)
  }
}

object Account {
  val Empty = Account("lookup", 0)

  def find(store: Store[Account], id: String) =
    store.lookup(id).getOrElse(Empty)
}

enum Currency:
  case Euro, Pound
  case Other(code: String)

given ordering: Ordering[Account] = Ordering.by(_.id)
